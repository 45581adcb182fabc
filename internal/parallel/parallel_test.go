package parallel_test

import (
	"runtime"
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

func TestAPoolRunsEveryTaskAndNoMoreAtOnceThanItsSize(t *testing.T) {
	var running, done, tooMany atomic.Int64
	pool := parallel.NewPool(3)
	for range 100 {
		pool.Go(func() {
			if running.Add(1) > 3 {
				tooMany.Add(1)
			}
			runtime.Gosched()
			running.Add(-1)
			done.Add(1)
		})
	}
	pool.Wait()
	if done.Load() != 100 || tooMany.Load() != 0 {
		t.Errorf("%d tasks ran, %d of them beside too many others", done.Load(), tooMany.Load())
	}
}
