package transfer

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/migrate/state"
)

var errKilled = errors.New("killed")

// running is a process that goes on only when it is told to.
type running struct {
	// advance runs it to its next step, and returns false once it has ended.
	advance func() (struct{}, bool)
	kill    func()
	// fault is what its next step fails with.
	fault error
}

// start makes a process whose kill leaves nothing undone or written, as a real one's does.
func start(p *process, run func()) *running {
	r := &running{}
	r.advance, r.kill = iter.Pull(func(yield func(struct{}) bool) {
		isKilled := false
		p.step = func() error {
			isKilled = isKilled || !yield(struct{}{})
			if isKilled {
				panic(errKilled)
			}
			fault := r.fault
			r.fault = nil
			return fault
		}
		defer func() {
			if cause := recover(); cause != nil && !isKilled {
				panic(cause)
			}
		}()
		run()
	})
	return r
}

// history is two environments, with every real object that each has had.
type history struct {
	*testing.T
	random  *rand.Rand
	sites   []*site
	ids     map[*site][]string
	ledgers []string
	log     []string
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{T: t, random: rand.New(rand.NewPCG(seed, 0)), ids: map[*site][]string{}, ledgers: []string{t.TempDir(), t.TempDir()}}
	for _, name := range []string{"prod", "staging"} {
		s := newSite(name)
		h.sites = append(h.sites, s)
		for _, address := range []string{"eks_cluster.main", "a/k8s_map.one", "a/k8s_map.two", "b/k8s_map.one", "k8s_map.top"} {
			h.ids[s] = append(h.ids[s], name+" "+address)
		}
	}
	return h
}

// check is the property: every object is in a state, and none is in another environment's old one.
func (h *history) check() {
	h.Helper()
	for i, s := range h.sites {
		other := h.sites[1-i]
		for _, id := range h.ids[s] {
			if !s.old.has(id) && !s.new.has(id) && !other.new.has(id) {
				h.Fatalf("%s is in no state after %q", id, h.log)
			}
			if other.old.has(id) {
				h.Fatalf("%s is in the old state of %s after %q", id, other.name, h.log)
			}
		}
	}
}

// begin starts a migration or a rollback on one of two machines, now and then with the other environment's new state.
func (h *history) begin(machine int) *running {
	oldSite := h.sites[h.random.IntN(5)/4]
	newSite := oldSite
	if h.random.IntN(10) == 0 {
		newSite = h.sites[h.random.IntN(2)]
	}
	p := &process{onServer: h.random.IntN(3) == 0}
	if h.random.IntN(6) == 0 {
		p.differences = map[Code][]string{NewHalf: {"k8s_map.lifted"}}
	}
	name := []string{"migrate", "rollback"}[h.random.IntN(2)]
	h.log = append(h.log, fmt.Sprint(machine, " begins ", name, " of ", oldSite.name, " and ", newSite.name))
	return start(p, func() {
		_ = map[string]func(*Transfer) error{"migrate": migrate, "rollback": rollBack}[name](p.transfer(h.ledgers[machine], oldSite, newSite))
	})
}

// applyOutside makes a real object with the old code or the new, at an address that may be in use in the other state.
func (h *history) applyOutside() {
	s := h.sites[0]
	backend := []*memory{s.old, s.new}[h.random.IntN(2)]
	address := []string{"a/k8s_map.one", "a/k8s_map.three", "c/k8s_map.one"}[h.random.IntN(3)]
	id := fmt.Sprint("outside ", len(h.log))
	// An object that an apply puts in another environment's new state becomes that one's.
	if backend == s.new && slices.ContainsFunc(h.ids[h.sites[1]], backend.has) {
		return
	}
	backend.apply("lineage of "+id, address+"="+id)
	if backend.has(id) {
		h.ids[s] = append(h.ids[s], id)
	}
	h.log = append(h.log, "apply "+address)
}

// settle deletes a real object that an apply made, as the message about a conflict says.
func (h *history) settle() {
	s := h.sites[0]
	inNew := s.new.file().Managed()
	if _, conflicts := state.Join(s.old.file().Objects, inNew); len(conflicts) > 0 {
		s.old.forget(conflicts[0].Slot)
		h.ids[s] = slices.DeleteFunc(h.ids[s], func(id string) bool { return !s.old.has(id) && !s.new.has(id) && !h.sites[1].new.has(id) })
		h.log = append(h.log, "settle")
	}
}

func TestNoObjectIsEverInNoState(t *testing.T) {
	writes := 0
	for seed := range uint64(80) {
		h := newHistory(t, seed)
		h.log = []string{fmt.Sprint("seed ", seed)}
		var machines [2]*running
		machine := 0
		for range 250 {
			// One machine keeps going for a while, so that the other stalls in the middle of its work.
			if h.random.IntN(5) == 0 {
				machine = 1 - machine
			}
			r := machines[machine]
			switch roll := h.random.IntN(100); {
			case r == nil:
				machines[machine] = h.begin(machine)
			case roll < 2:
				h.applyOutside()
			case roll < 5:
				h.settle()
			case roll < 8:
				r.kill()
				machines[machine] = nil
				h.log = append(h.log, fmt.Sprint(machine, " is killed"))
			case roll < 10:
				r.fault = errors.New("the network failed")
			default:
				h.log = append(h.log, fmt.Sprint(machine))
				if _, isRunning := r.advance(); !isRunning {
					machines[machine] = nil
				}
			}
			h.check()
		}
		for _, r := range machines {
			if r != nil {
				r.kill()
			}
		}
		writes += h.sites[0].old.writes
	}
	if writes < 150 {
		t.Errorf("only %d writes got through, so the histories show little", writes)
	}
}

// After a kill at any step of either direction, either direction finishes.
func TestAKillAtEveryStep(t *testing.T) {
	directions := []func(*Transfer) error{migrate, rollBack}
	wants := []string{"old holds 1 object, and that of new holds 4. ", "old holds 5 objects, and that of new holds 0. "}
	wantOutputs := []string{"endpoint ingress", "ingress "}
	for _, onServer := range []bool{false, true} {
		for first := range directions {
			for steps, wasKilled := 1, true; wasKilled; steps++ {
				for second := range directions {
					h := newHistory(t, 0)
					s := h.sites[0]
					if first == 1 {
						expect(t, migrate((&process{}).transfer(h.ledgers[0], s, s)), "")
					}
					p := &process{onServer: onServer}
					r := start(p, func() { _ = directions[first](p.transfer(h.ledgers[0], s, s)) })
					for range steps {
						_, wasKilled = r.advance()
					}
					r.kill()
					h.check()
					again := (&process{onServer: onServer}).transfer(h.ledgers[0], s, s)
					expect(t, directions[second](again), "")
					expect(t, errors.New(again.Where()), wants[second])
					h.check()
					if got := outputNames(s.old) + " " + outputNames(s.new); got != wantOutputs[second] {
						t.Errorf("server %t, %d killed at step %d, then %d: the outputs are %q", onServer, first, steps, second, got)
					}
				}
			}
		}
	}
}
