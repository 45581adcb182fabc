package graph

import (
	"fmt"
	"maps"

	"github.com/plangate/plangate/internal/text"
)

// partition places the nodes. It starts with no module divided, and divides one more each
// time that a whole module proves to belong on both sides, or may have something to leave behind.
func (all graphs) partition() error {
	// whole holds the folders of the modules that proved to have nothing to leave behind.
	whole := map[string]bool{}
	for {
		toDivide, err := all.newPartition(whole).run()
		if err != nil {
			return err
		}
		if len(toDivide) == 0 && !all.undoNeedless(whole) {
			return all.checkMixed()
		}
		for _, m := range toDivide {
			if err := all.divide(m); err != nil {
				return err
			}
		}
	}
}

// divide divides a module for every call of it, and with it each module that makes such a call.
func (all graphs) divide(module *Module) error {
	if module.Divided {
		return nil
	}
	if !module.isEditable() {
		return fmt.Errorf("%s must be divided between the two roots, but %s, or use --method import",
			text.Span(module.Call.Address()), module.uneditable)
	}
	for m := range all.modules() {
		if !m.Local || m.Divided || m.Dir != module.Dir {
			continue
		}
		m.Divided = true
		if err := all.divide(m.Call.Module); err != nil {
			return err
		}
	}
	return nil
}

// undoNeedless starts over if a divided module leaves no object behind, and reports whether it did.
func (all graphs) undoNeedless(whole map[string]bool) bool {
	needless := map[string]bool{}
	for m := range all.modules() {
		if m.Divided && m.Call != nil && !whole[m.Dir] && !m.keepsObjects() {
			needless[m.Dir] = true
		}
	}
	if len(needless) == 0 {
		return false
	}
	maps.Copy(whole, needless)
	for m := range all.modules() {
		m.Divided = m.Call == nil
	}
	return true
}

func (m *Module) keepsObjects() bool {
	for n := range m.AllNodes() {
		if n.HoldsObjects() && n.On(Old) {
			return true
		}
	}
	return false
}

func (all graphs) checkMixed() error {
	for _, g := range all {
		if err := g.checkMixed(); err != nil {
			return err
		}
	}
	return nil
}

// shareMarks lets the first node of each declaration in a divided module stand for those
// of the module's other calls, since one folder can be divided in only one way.
func (all graphs) shareMarks() {
	type declaration struct {
		dir, name string
		inRoot    bool
	}
	firsts := map[declaration]*Node{}
	for n := range all.nodes() {
		n.first = nil
		if !n.Module.Divided {
			continue
		}
		key := declaration{n.Module.Dir, n.Name, n.Module.Call == nil}
		first := firsts[key]
		if first == nil {
			firsts[key] = n
			continue
		}
		n.first = first
		first.cluster = first.cluster || n.cluster
		first.workload = first.workload || n.workload
		first.onOtherCluster = first.onOtherCluster || n.onOtherCluster
		first.inConnection = first.inConnection || n.inConnection
	}
}
