// Package migrate moves the objects of a split to their new states, in every environment.
//
// This package finds the environments and talks to the user. Package transfer moves one
// environment, with the stores and planners of packages local and remote. Package state
// edits state files, package proof compares plans, and package manifest is what split wrote.
package migrate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/plangate/plangate/internal/migrate/local"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/transfer"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// Options are what the user has chosen.
type Options struct {
	// Dir is the folder that split wrote.
	Dir                   string
	DryRun, Yes, Rollback bool
	// Environment takes one environment by name, and Selected the one that the old root is initialised for.
	Environment string
	Selected    bool
	// VarFiles, Backend and NewBackend are as a command in the root would take them.
	VarFiles, Backend, NewBackend []string
	LockTimeout                   time.Duration

	Stdin  io.Reader
	Stdout io.Writer
}

// ErrDeclined is in the error for an environment that the user did not agree to.
var ErrDeclined = errors.New("the answer was not yes")

// ErrDiffers is in the error for an environment whose split would change an object.
var ErrDiffers = transfer.ErrDiffers

// migration is one run of the command.
type migration struct {
	Options
	session *local.Session
	ledger  transfer.Ledger
	answers *bufio.Reader
	// environments holds all that were found, chosen or not.
	environments []*environment
	// unseen says what may have states that were not found.
	unseen []string
}

// Run migrates, or rolls back, the chosen environments. Its output ends with where the objects are.
func Run(ctx context.Context, options Options) error {
	m := &migration{Options: options, answers: bufio.NewReader(options.Stdin)}
	closeSession, err := m.open(ctx)
	if err != nil {
		return fmt.Errorf("%w. No state was written", err)
	}
	defer closeSession()
	if err := m.findEnvironments(ctx); err != nil {
		return fmt.Errorf("%w. No state was written", err)
	}
	for _, e := range m.chosen() {
		m.read(ctx, e)
	}
	m.checkDistinct()
	for _, e := range m.chosen() {
		m.propose(ctx, e)
	}
	if !m.DryRun && m.firstFailure() == nil {
		m.carryOut(ctx)
	}
	return m.conclude(ctx)
}

// open prepares the folder of the backups, and the session in it.
func (m *migration) open(ctx context.Context) (closeSession func(), err error) {
	described, err := manifest.Read(m.Dir)
	if err != nil {
		return nil, err
	}
	out, err := tree.RealPath(m.Dir)
	if err != nil {
		return nil, err
	}
	checkout, _, err := tree.OpenDir(".")
	if err != nil {
		return nil, err
	}
	repo, err := checkout.WorkTree(ctx)
	if err != nil {
		return nil, err
	}
	m.ledger = transfer.Ledger{Dir: filepath.Join(out, "state")}
	m.session = &local.Session{
		Repo: repo, Manifest: described, Out: out, Work: filepath.Join(m.ledger.Dir, ".work"), LockTimeout: m.LockTimeout,
	}
	lock := flock.New(filepath.Join(m.ledger.Dir, ".lock"))
	err = m.checkPatched(ctx)
	if err == nil {
		err = m.claimFolder(lock)
	}
	if err != nil {
		repo.Close()
		return nil, err
	}
	return func() {
		_ = os.RemoveAll(m.session.Work)
		_ = lock.Unlock()
		repo.Close()
	}, nil
}

func (m *migration) checkPatched(ctx context.Context) error {
	repo := m.session.Repo
	patch := filepath.Join(m.session.Out, manifest.PatchFile)
	isAbsent := func(root manifest.Root) bool { return !repo.Exists(root.Old) || !repo.Exists(root.New) }
	if slices.ContainsFunc(m.session.Manifest.Roots, isAbsent) || repo.Apply(ctx, repo.Top, "--check", patch) == nil {
		return fmt.Errorf("run this at the top of the repository, with %s applied", filepath.Join(m.Dir, manifest.PatchFile))
	}
	if m.Rollback {
		return nil
	}
	return m.session.CheckCopies(ctx)
}

// claimFolder makes the folder that only its owner can read and that git ignores, and clears what a killed run left.
func (m *migration) claimFolder(lock *flock.Flock) error {
	dir := m.ledger.Dir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return err
	}
	isLocked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !isLocked {
		return fmt.Errorf("another plangate migrate is using %s; wait for it to end", m.Dir)
	}
	if err := os.RemoveAll(m.session.Work); err != nil {
		return err
	}
	return os.Mkdir(m.session.Work, 0o700)
}

func (m *migration) chosen() []*environment {
	return slices.DeleteFunc(slices.Clone(m.environments), func(e *environment) bool { return !e.isChosen })
}

func (m *migration) read(ctx context.Context, e *environment) {
	if e.err != nil {
		return
	}
	m.say(e.name, "reading both states")
	t := &transfer.Transfer{
		Name: e.name, Root: e.root, Candidates: m.candidates(e), Ledger: m.ledger,
		Say: func(format string, args ...any) { m.say(e.name, fmt.Sprintf(format, args...)) },
	}
	if e.err = e.connect(ctx, t); e.err != nil {
		return
	}
	e.transfer = t
	e.err = t.Read(ctx)
	if errors.Is(e.err, transfer.ErrNoState) {
		e.err = nil
		e.outcome = stateless
	}
}

// checkDistinct refuses environments whose objects would end in the same state.
func (m *migration) checkDistinct() {
	owners := map[string]*environment{}
	for _, e := range m.chosen() {
		if e.transfer == nil || e.outcome == stateless {
			continue
		}
		for _, place := range []string{e.transfer.Old.Place, e.transfer.New.Place} {
			if other := owners[place]; other != nil && other != e && e.err == nil {
				e.err = fmt.Errorf("it leads to %s, as %s does; give each environment's new root a state of its own",
					text.Span(place), other.name)
			}
			owners[place] = e
		}
	}
}

func (m *migration) propose(ctx context.Context, e *environment) {
	if !e.isPending() {
		return
	}
	if m.Rollback {
		e.proposal, e.err = e.transfer.ProposeRollback()
	} else {
		e.proposal, e.err = e.transfer.ProposeMove(ctx)
	}
	switch {
	case e.err != nil:
	case e.proposal.Text == "":
		e.outcome = doneBefore
	case m.DryRun:
		m.say(e.name, e.proposal.Text)
	}
}

// carryOut goes on past an environment that the user declines, and stops at one that fails.
func (m *migration) carryOut(ctx context.Context) {
	for _, e := range m.chosen() {
		if !e.isPending() {
			continue
		}
		m.say(e.name, e.proposal.Text)
		if e.err = m.confirm(ctx); errors.Is(e.err, ErrDeclined) {
			continue
		}
		if e.err == nil {
			e.err = m.write(ctx, e)
		}
		if e.err != nil {
			return
		}
		e.outcome = done
	}
}

func (m *migration) write(ctx context.Context, e *environment) error {
	if m.Rollback {
		return e.transfer.Rollback(ctx)
	}
	written, err := m.session.DeliverCopies()
	if err != nil {
		return err
	}
	for _, name := range written {
		m.say(e.name, "wrote "+name)
	}
	return e.transfer.Move(ctx)
}

func (m *migration) confirm(ctx context.Context) error {
	if m.Yes {
		return ctx.Err()
	}
	fmt.Fprint(m.Stdout, "Both states will be written. Type yes to go on: ")
	defer fmt.Fprintln(m.Stdout)
	answer := make(chan string, 1)
	go func() {
		line, _ := m.answers.ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-answer:
		if line != "yes" {
			return ErrDeclined
		}
		return nil
	}
}

// say prints a message about an environment. Its later lines are indented, so that none can pass for a message.
func (m *migration) say(name, message string) {
	var lines []string
	for line := range strings.Lines(name + ": " + message) {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, text.Line(strings.TrimRight(line, "\r\n ")))
		}
	}
	fmt.Fprintln(m.Stdout, strings.Join(lines, "\n  "))
}
