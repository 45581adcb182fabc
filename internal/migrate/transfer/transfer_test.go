package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/migrate/state"
)

// expect checks that an error has each part, or with an empty one that there is none.
func expect(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if (err == nil) != (part == "") || !strings.Contains(fmt.Sprint(err), part) {
			t.Fatalf("got %v, want %q", err, part)
		}
	}
}

func outputNames(m *memory) string {
	if m.file() == nil {
		return ""
	}
	return strings.Join(slices.Sorted(maps.Keys(m.file().Outputs)), ",")
}

func expectNoWrite(t *testing.T, sites []*site, run func()) {
	t.Helper()
	count := func() (writes int) {
		for _, s := range sites {
			writes += s.old.writes + s.new.writes
		}
		return writes
	}
	before := count()
	run()
	if count() != before {
		t.Fatal("a state was written")
	}
}

func TestAnotherEnvironmentsStateIsRefused(t *testing.T) {
	ledger := t.TempDir()
	prod := newSite("prod")
	staging := newSite("staging")
	p := &process{}
	expect(t, migrate(p.transfer(ledger, prod, prod)), "")
	expectNoWrite(t, []*site{prod, staging}, func() {
		for _, run := range []func(*Transfer) error{migrate, rollBack} {
			expect(t, run(p.transfer(ledger, staging, prod)), "`prod/new`", "workloads of `prod/old`", "`staging/old` (lineage lineage of staging)")
			expect(t, run(p.transfer(t.TempDir(), staging, prod)), "`prod/new`", "no migration of `staging/old`")
			expect(t, run(p.transfer(ledger, prod, staging)), "went to `prod/new`", "now leads to `staging/new`")

			replaced := &site{name: "prod", old: staging.old, new: prod.new}
			expect(t, run(p.transfer(ledger, replaced, prod)), "lineage of staging", "lineage of prod")
			deleted := &site{name: "prod", old: prod.old, new: &memory{}}
			expect(t, run(p.transfer(ledger, prod, deleted)), "deleted or replaced")
			same := &site{name: "other", new: staging.old}
			expect(t, run(p.transfer(ledger, staging, same)), "the same state")
		}
	})
}

func TestTwoObjectsAtOneAddressStopBothDirections(t *testing.T) {
	ledger := t.TempDir()
	s := newSite("prod")
	p := &process{}
	expect(t, migrate(p.transfer(ledger, s, s)), "")
	s.old.apply("", "a/k8s_map.one=second")
	expectNoWrite(t, []*site{s}, func() {
		expect(t, rollBack(p.transfer(ledger, s, s)), `module.app["a"].k8s_map.one`, "different IDs", "state rm")
		expect(t, migrate(p.transfer(ledger, s, s)), `module.app["a"].k8s_map.one`, "different IDs")
	})
	s.new.forget(objects("a/k8s_map.one=")[0].Slot)
	expect(t, rollBack(p.transfer(ledger, s, s)), "")
	if !s.old.has("second") || !s.old.has("prod a/k8s_map.two") {
		t.Errorf("the module is not whole:\n%s", s.old.content)
	}
}

func TestObjectsWithNoPlaceStopIt(t *testing.T) {
	ledger := t.TempDir()
	s := newSite("prod")
	p := &process{}
	expect(t, migrate(p.transfer(ledger, s, s)), "")
	s.new.apply("", "k8s_map.added=1")
	orphaned := newSite("staging")
	orphaned.old.apply("", "helm_release.orphan=1")
	expectNoWrite(t, []*site{s, orphaned}, func() {
		expect(t, rollBack(p.transfer(ledger, s, s)), "no place", "k8s_map.added")
		expect(t, migrate(p.transfer(ledger, orphaned, orphaned)), "does not move", "helm_release.orphan")
	})
}

func TestTheCountStopsAWriteThatWouldLoseAnObject(t *testing.T) {
	s := newSite("prod")
	transfer := (&process{}).transfer(t.TempDir(), s, s)
	expect(t, transfer.Read(t.Context()), "")
	_, err := transfer.ProposeMove(t.Context())
	expect(t, err, "")
	transfer.newHalf = transfer.newHalf.With(transfer.newHalf.Objects[1:], nil)
	expect(t, transfer.Move(t.Context()), "in neither state", "k8s_map.top")
	if s.old.writes > 0 {
		t.Error("the old state was written")
	}
}

type forgetful struct{ Store }

func (forgetful) Push(context.Context, *state.File) error { return nil }

func TestAWriteThatDidNotHappenIsNoticed(t *testing.T) {
	s := newSite("prod")
	transfer := (&process{}).transfer(t.TempDir(), s, s)
	transfer.New.Store = forgetful{transfer.New.Store}
	expectNoWrite(t, []*site{s}, func() { expect(t, migrate(transfer), "does not hold what was just written") })
}

func TestAStateThatChangedAfterTheProofStopsIt(t *testing.T) {
	s := newSite("prod")
	transfer := (&process{}).transfer(t.TempDir(), s, s)
	expect(t, transfer.Read(t.Context()), "")
	_, err := transfer.ProposeMove(t.Context())
	expect(t, err, "")
	s.old.apply("", "eks_group.more=1")
	expectNoWrite(t, []*site{s}, func() { expect(t, transfer.Move(t.Context()), "has changed since it was read") })
	expect(t, errors.New(transfer.Where()), "old holds 6 objects", "wrote neither state")
}

// A migration is about to take the objects out of the old state, when a rollback elsewhere empties the new one.
func TestARollbackStopsAMigrationThatIsHalfDone(t *testing.T) {
	s := newSite("prod")
	p := &process{}
	calls := 0
	p.step = func() error {
		if s.new.writes == 1 {
			calls++
		}
		// The calls are the end of the first push, the read that confirms it, and the start of the second.
		if s.new.writes == 1 && calls == 3 {
			expect(t, rollBack((&process{}).transfer(t.TempDir(), s, s)), "")
		}
		return nil
	}
	expect(t, migrate(p.transfer(t.TempDir(), s, s)), "could not be written")
	if len(s.old.file().Objects) != 5 {
		t.Errorf("objects are lost:\n%s", s.old.content)
	}
}

func TestTheProofAcceptsOnlyWhatTheOldCodeShows(t *testing.T) {
	unsettled := map[Code][]string{Unpatched: {"eks_cluster.main", "k8s_map.top"}, OldHalf: {"eks_cluster.main"}, NewHalf: {"k8s_map.lifted"}}
	cases := []struct {
		process
		want string
	}{
		{process{differences: unsettled}, ""},
		{process{failures: map[Code]error{Unpatched: ErrStopped}}, ""},
		{process{differences: unsettled, failures: map[Code]error{Unpatched: ErrStopped}}, "eks_cluster.main: update"},
		{process{differences: map[Code][]string{NewHalf: {"k8s_map.lifted"}}}, "k8s_map.lifted: update"},
		{process{failures: map[Code]error{NewHalf: errors.New("no such output")}}, "no such output"},
		{process{omitted: "k8s_map.lifted"}, "proves nothing"},
	}
	for _, c := range cases {
		for _, onServer := range []bool{false, true} {
			s := newSite("prod")
			c.onServer = onServer
			expect(t, migrate(c.transfer(t.TempDir(), s, s)), c.want)
			isAsBefore := len(s.old.file().Objects) == 5 && outputNames(s.old) == "ingress" && s.new.file().IsBlank()
			if isAsBefore != (c.want != "") || (isAsBefore && !onServer && s.old.writes+s.new.writes > 0) {
				t.Errorf("%q on a server %t left\n%s\n%s", c.want, onServer, s.old.content, s.new.content)
			}
		}
	}
}

func TestNoPendingChangeReachesAnOutput(t *testing.T) {
	s := newSite("prod")
	pending := []string{"eks_cluster.main"}
	p := &process{differences: map[Code][]string{Unpatched: pending, OldHalf: pending}}
	expect(t, migrate(p.transfer(t.TempDir(), s, s)), "")
	if !strings.Contains(string(s.old.content), "refreshed") || !strings.Contains(string(s.new.content), "applied") {
		t.Errorf("the states are\n%s\n%s", s.old.content, s.new.content)
	}
}

func TestAnOutputThatAwaitsAnApplyIsNamed(t *testing.T) {
	s := newSite("prod")
	pending := []string{"eks_cluster.main"}
	p := &process{
		differences: map[Code][]string{Unpatched: pending, OldHalf: pending},
		failures:    map[Code]error{NewHalf: errors.New("unsupported attribute")},
		lacksOutput: true,
	}
	expectNoWrite(t, []*site{s}, func() {
		expect(t, migrate(p.transfer(t.TempDir(), s, s)), "unsupported attribute", "apply that first:\n  endpoint")
	})
}

func TestEachEnvironmentHasItsOwnPrivateBackups(t *testing.T) {
	ledger := t.TempDir()
	var want []string
	for _, s := range []*site{newSite("prod"), newSite("staging")} {
		want = append(want, string(s.old.content))
		expect(t, migrate((&process{}).transfer(ledger, s, s)), "")
	}
	names, _ := fs.Glob(os.DirFS(ledger), "*/old-*.tfstate")
	var got []string
	for _, name := range names {
		content, _ := os.ReadFile(ledger + "/" + name)
		got = append(got, string(content))
		if info, _ := os.Stat(ledger + "/" + name); info.Mode().Perm() != 0o600 {
			t.Errorf("others can read %s", name)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the backups are %q", names)
	}
}
