package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/proof"
	"github.com/plangate/plangate/internal/migrate/state"
)

// memory is a backend that refuses what `terraform state push` refuses.
type memory struct {
	content []byte
	writes  int
}

func (m *memory) file() *state.File {
	f, err := state.Parse(m.content)
	if err != nil {
		panic(err)
	}
	return f
}

func (m *memory) push(next *state.File) error {
	content, _ := next.Encode()
	switch current := m.file(); {
	case bytes.Equal(content, m.content):
		return nil
	case current.IsBlank():
	case current.Lineage != next.Lineage:
		return errors.New("another lineage")
	case current.Serial >= next.Serial:
		return errors.New("not a later serial")
	}
	m.content = content
	m.writes++
	return nil
}

// objects returns a state's objects, given as ADDRESS=ID, with the module's key in place of an address's first part.
func objects(specs ...string) (all []state.Object) {
	for _, spec := range specs {
		address, id, _ := strings.Cut(spec, "=")
		module := ""
		if key, rest, isInModule := strings.Cut(address, "/"); isInModule {
			module = fmt.Sprintf("module.app[%q]", key)
			address = rest
		}
		kind, name, _ := strings.Cut(address, ".")
		f, err := state.Parse(fmt.Appendf(nil, `{"version": 4, "resources": [{"module": %q, "mode": "managed", "type": %q,
			"name": %q, "provider": "p", "instances": [{"attributes": {"id": %q}}]}]}`, module, kind, name, id))
		if err != nil {
			panic(err)
		}
		all = append(all, f.Objects...)
	}
	return all
}

// apply adds objects as a run outside migrate does. It passes over an address that the state has.
func (m *memory) apply(lineage string, specs ...string) {
	current := m.file()
	if current == nil {
		current = &state.File{Lineage: lineage}
	}
	joined, _ := state.Join(current.Objects, objects(specs...))
	m.content, _ = current.With(joined, current.Outputs).Next().Encode()
}

// forget is `terraform state rm`.
func (m *memory) forget(slot state.Slot) {
	current := m.file()
	kept := slices.DeleteFunc(current.Objects, func(o state.Object) bool { return o.Slot == slot })
	m.content, _ = current.With(kept, current.Outputs).Next().Encode()
}

func (m *memory) has(id string) bool { return bytes.Contains(m.content, []byte(`"id": "`+id+`"`)) }

// site is one environment's two backends.
type site struct {
	name     string
	old, new *memory
}

func newSite(name string) *site {
	s := &site{name: name, old: &memory{}, new: &memory{}}
	for _, address := range []string{"eks_cluster.main", "a/k8s_map.one", "a/k8s_map.two", "b/k8s_map.one", "k8s_map.top"} {
		s.old.apply("lineage of "+name, address+"="+name+" "+address)
	}
	f := s.old.file()
	s.old.content, _ = f.With(f.Objects, state.Outputs{"ingress": []byte(`{"value":"applied"}`)}).Encode()
	return s
}

// process is one run of migrate. It calls step before and after each call to a backend.
type process struct {
	step     func() error
	onServer bool
	// differences holds the addresses that each plan would update, and omitted those that every plan leaves out.
	differences map[Code][]string
	omitted     string
	// lacksOutput makes the old half's output null in a refresh-only plan.
	lacksOutput bool
	failures    map[Code]error
}

type watched struct {
	*process
	*memory
}

func (w watched) Pull(context.Context) (*state.File, error) {
	if err := w.step(); err != nil {
		return nil, err
	}
	return w.file(), nil
}

// Push may report a failure after it has written.
func (w watched) Push(_ context.Context, next *state.File) error {
	if err := w.step(); err != nil {
		return err
	}
	if err := w.push(next); err != nil {
		return err
	}
	return w.step()
}

func (p *process) UsesCopies() bool { return !p.onServer }

func (p *process) Plan(_ context.Context, request PlanRequest) (*proof.Plan, error) {
	if err := errors.Join(p.step(), p.failures[request.Code]); err != nil {
		return nil, err
	}
	var changes []string
	for _, address := range state.Names(request.State.Objects) {
		action := "no-op"
		if slices.Contains(p.differences[request.Code], address) && !request.RefreshOnly {
			action = "update"
		}
		if address != p.omitted {
			changes = append(changes, fmt.Sprintf(`{"address": %q, "mode": "managed", "change": {"actions": [%q]}}`, address, action))
		}
	}
	output := map[Code]string{Unpatched: "ingress", OldHalf: "endpoint", NewHalf: "ingress"}[request.Code]
	value := map[bool]string{false: `"planned"`, true: `"refreshed"`}[request.RefreshOnly]
	if p.lacksOutput && request.RefreshOnly {
		value = "null"
	}
	return proof.Read(fmt.Appendf(nil, `{"format_version": "1.2", "resource_changes": [%s],
		"planned_values": {"outputs": {%q: {"value": %s, "type": "string"}}}}`, strings.Join(changes, ","), output, value))
}

// transfer joins one site's old state to another's new one, which is its own unless the user has erred.
func (p *process) transfer(ledger string, oldSite, newSite *site) *Transfer {
	if p.step == nil {
		p.step = func() error { return nil }
	}
	moves := []manifest.Move{{From: "module.app", To: "module.app"}, {From: "k8s_map.top", To: "k8s_map.lifted"}}
	return &Transfer{
		Name: oldSite.name, Root: manifest.Root{Moves: moves}, Planner: p, Candidates: []VarFiles{{}}, Ledger: Ledger{Dir: ledger},
		Old: Side{Store: watched{p, oldSite.old}, Place: oldSite.name + "/old", Dir: "old"},
		New: Side{Store: watched{p, newSite.new}, Place: newSite.name + "/new", Dir: "new"},
		Say: func(string, ...any) {},
	}
}

func migrate(t *Transfer) error {
	ctx := context.Background()
	if err := t.Read(ctx); err != nil {
		return err
	}
	if proposal, err := t.ProposeMove(ctx); err != nil || proposal.Text == "" {
		return err
	}
	return t.Move(ctx)
}

func rollBack(t *Transfer) error {
	ctx := context.Background()
	if err := t.Read(ctx); err != nil {
		return err
	}
	if proposal, err := t.ProposeRollback(); err != nil || proposal.Text == "" {
		return err
	}
	return t.Rollback(ctx)
}
