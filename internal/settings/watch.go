package settings

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// Watcher holds the last good content of a settings file.
type Watcher struct {
	path    string
	known   Known
	content []byte
	current atomic.Pointer[Settings]
}

// Watch reads the file, which must be good at first.
func Watch(path string, known Known) (*Watcher, error) {
	w := &Watcher{path: path, known: known}
	_, err := w.reload()
	return w, err
}

// Current returns the settings in force.
func (w *Watcher) Current() *Settings { return w.current.Load() }

// Run compares the file's content at each interval, since a mounted volume
// changes by a swap of links that file events and times do not show well. It
// reports each change, with the error if the new content was refused.
func (w *Watcher) Run(ctx context.Context, interval time.Duration, report func(error)) {
	problem := ""
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		switch changed, err := w.reload(); {
		case err != nil && err.Error() != problem:
			problem = err.Error()
			report(err)
		case err == nil && (changed || problem != ""):
			problem = ""
			report(nil)
		}
	}
}

func (w *Watcher) reload() (changed bool, err error) {
	content, err := readFile(w.path)
	unchanged := w.Current() != nil && bytes.Equal(content, w.content)
	if err != nil || unchanged {
		return false, err
	}
	if len(content) == 0 && w.Current() != nil {
		return false, errEmptied
	}
	s, err := Parse(w.path, content, w.known)
	if err == nil {
		w.content = content
		w.current.Store(s)
	}
	return err == nil, err
}

// An editor empties a file before it writes it.
var errEmptied = errors.New("the settings file is now empty; to drop every setting, write {} in it")
