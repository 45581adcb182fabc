package remote

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/internal/migrate/transfer"
)

// Code gives the configurations to upload.
type Code interface {
	// WithCode calls a function with the top of a copy of the repository that has a configuration and its var files.
	WithCode(
		ctx context.Context, root manifest.Root, code transfer.Code, varFiles []string, use func(top string) error,
	) error
}

// Pair is the old workspace and the new one of an environment.
type Pair struct {
	*Organization
	Root             manifest.Root
	OldName, NewName string
	// NewNaming is the new root's workspaces block.
	NewNaming   Naming
	Code        Code
	LockTimeout time.Duration
	Say         func(format string, args ...any)

	// new is nil until it exists.
	old, new *tfe.Workspace
}

// Open finds the workspaces, and returns their states.
func (p *Pair) Open(ctx context.Context) (oldSide, newSide transfer.Side, err error) {
	if p.old, err = p.client.Workspaces.Read(ctx, p.Name, p.OldName); err != nil {
		return oldSide, newSide, failed("read the workspace "+p.OldName, err)
	}
	p.new, err = p.client.Workspaces.Read(ctx, p.Name, p.NewName)
	if err != nil && !errors.Is(err, tfe.ErrResourceNotFound) {
		return oldSide, newSide, failed("read the workspace "+p.NewName, err)
	}
	oldSide = transfer.Side{Store: store{p.client, &p.old}, Place: p.Place(p.OldName), Dir: p.Root.Old}
	newSide = transfer.Side{Store: store{p.client, &p.new}, Place: p.Place(p.NewName), Dir: p.Root.New}
	return oldSide, newSide, nil
}

// PlansRemotely reports whether the server, or an agent, makes the old workspace's plans.
func (p *Pair) PlansRemotely() bool { return p.old.ExecutionMode != "local" }

// Lock implements transfer.Workspaces.
func (p *Pair) Lock(ctx context.Context, takeOver bool) (func() error, error) {
	var held []*tfe.Workspace
	unlock := func() (err error) {
		for _, workspace := range held {
			err = errors.Join(err, p.unlock(ctx, workspace))
		}
		return err
	}
	for _, workspace := range []*tfe.Workspace{p.old, p.new} {
		if workspace == nil {
			continue
		}
		if takeOver {
			// Without force, the server frees only a lock that this user holds.
			_, _ = p.client.Workspaces.Unlock(ctx, workspace.ID)
		}
		if err := p.lock(ctx, workspace); err != nil {
			return nil, errors.Join(err, unlock())
		}
		held = append(held, workspace)
	}
	return unlock, nil
}

func (p *Pair) lock(ctx context.Context, workspace *tfe.Workspace) error {
	deadline := time.Now().Add(p.LockTimeout)
	options := tfe.WorkspaceLockOptions{Reason: new("plangate migrate is moving objects between two states")}
	hasWaited := false
	return await(ctx, func() (bool, error) {
		// An interrupt must not leave it open whether the lock was taken.
		_, err := p.client.Workspaces.Lock(context.WithoutCancel(ctx), workspace.ID, options)
		switch {
		case err == nil:
			return true, nil
		case !errors.Is(err, tfe.ErrWorkspaceLocked):
			return false, failed("lock the workspace "+workspace.Name, err)
		case time.Now().After(deadline):
			return false, fmt.Errorf("the workspace %s stayed locked for %s; finish or discard its run, or unlock it",
				workspace.Name, p.LockTimeout)
		case !hasWaited:
			p.Say("waiting for the lock on the workspace %s", workspace.Name)
			hasWaited = true
		}
		return false, nil
	})
}

// unlock runs after an interrupt too. The server keeps the lock while it still reads the last state.
func (p *Pair) unlock(ctx context.Context, workspace *tfe.Workspace) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	err := await(ctx, func() (bool, error) {
		_, err := p.client.Workspaces.Unlock(ctx, workspace.ID)
		if errors.Is(err, tfe.ErrWorkspaceLockedStateVersionStillPending) {
			return false, nil
		}
		return true, err
	})
	if err != nil && !errors.Is(err, tfe.ErrWorkspaceNotLocked) {
		return failed("unlock the workspace "+workspace.Name, err)
	}
	return nil
}

// store is a workspace's state. It is written only under the workspace's lock.
type store struct {
	client *tfe.Client
	// workspace points at the pair's field, since the new workspace is created later.
	workspace **tfe.Workspace
}

func (s store) Pull(ctx context.Context) (*state.File, error) {
	workspace := *s.workspace
	if workspace == nil {
		return nil, nil
	}
	version, err := s.client.StateVersions.ReadCurrent(ctx, workspace.ID)
	// A token that may not read states gets the same answer as for a workspace with none.
	if errors.Is(err, tfe.ErrResourceNotFound) && workspace.ResourceCount == 0 {
		return nil, nil
	}
	var content []byte
	if err == nil {
		content, err = s.client.StateVersions.Download(ctx, version.DownloadURL)
	}
	if err != nil {
		return nil, failed("download it", err)
	}
	return state.Parse(content)
}

func (s store) Push(ctx context.Context, next *state.File) error {
	content, err := next.Encode()
	if err != nil {
		return err
	}
	outputs, err := json.Marshal(next.Outputs)
	if err != nil {
		return err
	}
	version, err := s.client.StateVersions.Create(ctx, (*s.workspace).ID, tfe.StateVersionCreateOptions{
		Lineage:          &next.Lineage,
		Serial:           &next.Serial,
		MD5:              new(fmt.Sprintf("%x", md5.Sum(content))),
		State:            new(base64.StdEncoding.EncodeToString(content)),
		JSONStateOutputs: new(base64.StdEncoding.EncodeToString(outputs)),
	})
	if err != nil {
		return failed("upload it", err)
	}
	// Other workspaces see the outputs only once the server has read the state.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	return await(ctx, func() (bool, error) {
		if version.ResourcesProcessed {
			return true, nil
		}
		if version, err = s.client.StateVersions.Read(ctx, version.ID); err != nil {
			return false, failed("read it back", err)
		}
		return version.ResourcesProcessed, nil
	})
}
