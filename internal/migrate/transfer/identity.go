package transfer

import (
	"crypto/sha256"
	"fmt"

	"github.com/plangate/plangate/internal/migrate/state"
)

func (s *Side) identity() Identity {
	if s.current == nil {
		return Identity{Place: s.Place}
	}
	return Identity{Place: s.Place, Lineage: s.current.Lineage}
}

// pairedLineage is the lineage that a new state gets. It follows from the old one's, so
// that the two are known as a pair on a machine that has no record of them.
func pairedLineage(old string) string {
	sum := sha256.Sum256([]byte("workloads of " + old))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// newState returns the new state, or a blank one to start it from.
func (t *Transfer) newState() *state.File {
	current := t.New.current
	lineage := pairedLineage(t.Old.current.Lineage)
	switch {
	case current == nil:
		return t.Old.current.Blank(lineage, 0)
	case current.IsBlank() && t.Workspaces == nil:
		return t.Old.current.Blank(lineage, current.Serial)
	}
	return current
}

// identify finds the environment's record, and checks both states against every record.
func (t *Transfer) identify() error {
	records, err := t.Ledger.Records()
	if err != nil {
		return err
	}
	t.record = Record{}
	for _, record := range records {
		if err := t.checkAgainst(record); err != nil {
			return err
		}
		if record.Old.Place == t.Old.Place {
			t.record = record
		}
	}
	if t.Old.current.IsBlank() && len(t.New.started) == 0 {
		return ErrNoState
	}
	if t.Old.current == nil {
		return fmt.Errorf("there is no state at %s, though %s holds objects; check the backend of %s",
			t.Old.identity(), t.New.identity(), t.Old.Dir)
	}
	if t.Old.identity().Lineage == t.New.identity().Lineage {
		return t.sameState()
	}
	lineage := t.New.identity().Lineage
	isPaired := t.record.New == t.New.identity() || lineage == pairedLineage(t.Old.current.Lineage)
	if !isPaired && len(t.New.started) > 0 {
		return t.foreignState()
	}
	t.record.Name = t.Name
	t.record.Old = t.Old.identity()
	t.record.New = Identity{Place: t.New.Place, Lineage: t.newState().Lineage}
	return nil
}

func (t *Transfer) checkAgainst(record Record) error {
	const advice = "initialise the roots for the same environment, or name it with --environment"
	isOwn := record.Old.Place == t.Old.Place
	switch {
	case !record.HasStarted():
		return nil
	case !isOwn && record.New.Place == t.New.Place:
		return fmt.Errorf("%s leads to %s, which has the workloads of %s, and not those of %s; %s",
			t.New.Dir, record.New, record.Old, t.Old.identity(), advice)
	case !isOwn:
		return nil
	case record.Old != t.Old.identity():
		return t.replaced(t.Old.Dir, t.Old.identity(), record.Old)
	case record.New.Place != t.New.Place:
		return fmt.Errorf("the workloads of %s went to %s, but %s now leads to %s; %s",
			record.Old, record.New, t.New.Dir, t.New.identity(), advice)
	case record.HasMoved() && record.New != t.New.identity():
		return t.replaced(t.New.Dir, t.New.identity(), record.New)
	}
	return nil
}

func (t *Transfer) replaced(dir string, found, recorded Identity) error {
	return fmt.Errorf("%s leads to %s, and the migration was of %s. If that state was deleted or replaced, its backups "+
		"are in %s. If only your environment variables tell the two apart, give each its own copy of the split's folder",
		dir, found, recorded, t.Ledger.Dir)
}

func (t *Transfer) sameState() error {
	return fmt.Errorf("both roots lead to the same state: %s and %s; check the backend of %s, "+
		"and any -backend-config in TF_CLI_ARGS_init", t.Old.identity(), t.New.identity(), t.New.Dir)
}

func (t *Transfer) foreignState() error {
	return fmt.Errorf("%s holds objects that no migration of %s put there:%s\n"+
		"If they belong to another environment, correct the backend of %s. If an apply of that root made them before "+
		"the state moved, they are second copies: forget each with `terraform state rm` there, and delete any that "+
		"has an ID of its own by hand", t.New.identity(), t.Old.identity(), list(state.Names(t.New.started)), t.New.Dir)
}

// conflict is for addresses at which the states hold different objects, as they are spelt in the root that gains them.
func (t *Transfer) conflict(objects []state.Object) error {
	return fmt.Errorf("both states hold these addresses, with different IDs:%s\n"+
		"An apply made a second object at each. Compare them with `terraform state show ADDRESS` in %s and in %s, and "+
		"forget the one that you do not want with `terraform state rm ADDRESS` in its root. If it still exists, "+
		"delete it by hand. Then run this again", list(state.Names(objects)), t.Old.Dir, t.New.Dir)
}
