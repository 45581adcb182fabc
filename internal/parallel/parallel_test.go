package parallel_test

import (
	"sync/atomic"
	"testing"

	"github.com/plangate/plangate/internal/parallel"
)

func TestEachVisitsEveryItemOnce(t *testing.T) {
	var sum atomic.Int64
	parallel.Each([]int64{1, 10, 100, 1000}, func(n int64) { sum.Add(n) })
	if sum.Load() != 1111 {
		t.Errorf("the sum is %d", sum.Load())
	}
}

func TestAPanicReachesTheGoroutineThatWaits(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "in the work" {
			t.Errorf("recovered %v", cause)
		}
	}()
	wait := parallel.Start(func() { panic("in the work") })
	wait()
}
