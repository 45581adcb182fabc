package gate

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// guard turns a panic into an error. The panic's value is left out, since it
// can quote the input.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error (%T at %s); please report it", cause, panicSite())
	}
}

func panicSite() string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(4, callers[:])])
	for {
		if frame, more := frames.Next(); !more || strings.Contains(frame.Function, "/plangate/") {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}
