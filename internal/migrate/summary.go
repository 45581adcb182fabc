package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/migrate/transfer"
	"github.com/plangate/plangate/internal/text"
)

// firstFailure returns the first environment that failed, or else one that was declined.
func (m *migration) firstFailure() *environment {
	var declined *environment
	for _, e := range m.chosen() {
		switch {
		case e.err == nil:
		case !errors.Is(e.err, ErrDeclined):
			return e
		case declined == nil:
			declined = e
		}
	}
	return declined
}

// conclude says how each environment stands, and what the user must do next.
func (m *migration) conclude(ctx context.Context) error {
	fmt.Fprintln(m.Stdout)
	for _, e := range m.chosen() {
		m.say(e.name, m.status(ctx, e))
	}
	records, err := m.ledger.Records()
	if err != nil {
		return err
	}
	failed := m.firstFailure()
	hasState := slices.ContainsFunc(m.chosen(), func(e *environment) bool { return e.outcome != stateless })
	if !hasState {
		return errors.New("no state was found, so there is nothing to move; check the backend and the workspace")
	}
	switch {
	case m.DryRun:
		fmt.Fprintln(m.Stdout, "This was a dry run, and no state was written.")
	case m.Rollback:
		m.concludeRollback(records)
	default:
		m.concludeMove(records)
	}
	if failed == nil {
		return nil
	}
	if len(m.chosen()) > 1 && ctx.Err() == nil {
		fmt.Fprintln(m.Stdout, "To take one environment without the others, pass --environment NAME.")
	}
	return stopped{failed}
}

// stopped is the error for an environment whose cause has been printed.
type stopped struct{ *environment }

func (s stopped) Error() string { return "stopped at " + s.name + ", for the reason above" }
func (s stopped) Unwrap() error { return s.err }

func (m *migration) status(ctx context.Context, e *environment) string {
	where := "Its states were not read, and not written."
	if e.transfer != nil {
		where = e.transfer.Where()
	}
	switch {
	case e.err != nil && ctx.Err() != nil:
		return "interrupted. Run this again to finish.\n" + where
	case e.err != nil:
		return "stopped: " + e.err.Error() + "\n" + where
	case e.outcome == stateless:
		return transfer.ErrNoState.Error() + "."
	}
	return m.headline(e) + " " + where
}

func (m *migration) headline(e *environment) string {
	switch {
	case m.Rollback && e.outcome == done:
		return "is rolled back."
	case m.Rollback && e.outcome == doneBefore:
		return "has nothing to roll back."
	case m.Rollback:
		return "can be rolled back."
	case e.outcome == doneBefore:
		return "is split already."
	case e.outcome == done && e.isOnServer:
		return "is split, and neither plan has a new difference. Discard any run that is queued with the old code."
	case e.outcome == done:
		return "is split, and neither plan has a new difference."
	case e.proposal.IsProved:
		return "can be split, and neither plan has a new difference."
	}
	return "may be split. Its halves can be planned only once the states are written, and go back if that fails."
}

// recordOf returns the record of an environment that this run did not read.
func recordOf(e *environment, records []transfer.Record) transfer.Record {
	for _, record := range records {
		if record.Old.Place == e.place || (e.place == "" && record.Name == e.name) {
			return record
		}
	}
	return transfer.Record{}
}

func (m *migration) concludeMove(records []transfer.Record) {
	var left, unreached []string
	for _, e := range m.environments {
		switch {
		case e.outcome != pending:
		case !e.isChosen && recordOf(e, records).HasMoved():
		case e.err != nil && e.transfer == nil:
			unreached = append(unreached, e.name)
		default:
			left = append(left, e.name)
		}
	}
	if len(left) > 0 {
		fmt.Fprintf(m.Stdout, "Not moved yet: %s.\n", names(left))
	}
	if len(unreached) > 0 {
		fmt.Fprintf(m.Stdout, "Could not be reached: %s.\n", names(unreached))
	}
	for _, note := range m.unseen {
		fmt.Fprintln(m.Stdout, text.Line(note))
	}
	if len(left)+len(unreached)+len(m.unseen) > 0 {
		fmt.Fprintln(m.Stdout, "Do not merge the patch before every environment has moved: "+
			"an apply with it would delete the workloads of one that has not.")
		return
	}
	fmt.Fprintln(m.Stdout, "Every environment has moved. Commit and merge the patch before any other run.")
	fmt.Fprintf(m.Stdout, "The backups in %s hold secrets. Delete them once you are sure that you will not roll back.\n",
		text.Line(m.ledger.Dir))
}

func (m *migration) concludeRollback(records []transfer.Record) {
	var split, unknown []string
	for _, record := range records {
		if record.HasStarted() {
			split = append(split, record.Name)
		}
	}
	for _, e := range m.environments {
		if e.outcome == pending && !slices.Contains(split, e.name) {
			unknown = append(unknown, e.name)
		}
	}
	if len(unknown) > 0 {
		fmt.Fprintf(m.Stdout, "Not rolled back by this run, and not moved from this folder: %s.\n", names(unknown))
	}
	if len(split) > 0 {
		fmt.Fprintf(m.Stdout, "Still split: %s. Neither merge nor revert the patch until all environments agree.\n",
			names(split))
		return
	}
	if m.firstFailure() != nil {
		return
	}
	if left := m.session.WithdrawCopies(); len(left) > 0 {
		fmt.Fprintf(m.Stdout, "These copies have changed and may hold secrets, so delete them yourself: %s.\n", names(left))
	}
	fmt.Fprintln(m.Stdout, "Revert the patch before any run: with it, an apply would delete the workloads.")
}

func names(all []string) string { return text.Some(all, len(all), text.Line) }
