package fix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/tree"
)

// fixer drafts the edit for one rule.
type fixer struct {
	rule finding.Rule
	// locate finds what the finding is about, and edit changes that.
	locate func(*reading, finding.Finding) (*site, error)
	edit   func(*site) error
}

// fixers are in the order in which they are tried. A second credential must go before the first is made ephemeral.
var fixers = []fixer{
	{"kubeconfig-provider", (*reading).providerOf, (*site).connect},
	{"unconfigured-provider", (*reading).providerOf, (*site).connect},
	{"untraced-connection", (*reading).offeredTo, (*site).connect},
	{"conflicting-auth", (*reading).providerOf, (*site).dropSecondCredential},
	{"expiring-token", (*reading).providerOf, (*site).renewToken},
	{"removed-exec-api", (*reading).providerOf, (*site).updateExecVersion},
	{"unordered-access", (*reading).workloadsOf, (*site).waitForAccess},
}

func orderOf(f finding.Finding) int {
	return slices.IndexFunc(fixers, func(candidate fixer) bool { return candidate.rule == f.Rule })
}

func fixerOf(f finding.Finding) *fixer {
	if at := orderOf(f); at >= 0 {
		return &fixers[at]
	}
	return nil
}

const splitFirst refusal = "its cluster is in this state, where a lookup of it fails whenever a change to it is " +
	"pending. Run `plangate split` first, and then fix the new root"

// disagreement is a refusal because another root would need another edit of the same file.
type disagreement struct{ refusal }

func (d disagreement) Unwrap() error { return d.refusal }

// attempt fixes one finding, or says why not.
func (x *fixing) attempt(ctx context.Context, f finding.Finding) error {
	err := x.attemptWith(ctx, f, x.Options)
	_, disagrees := errors.AsType[disagreement](err)
	if !disagrees || x.Auth != "" || f.Rule == "expiring-token" {
		return err
	}
	// The roots' versions may differ, and a command works with any.
	options := x.Options
	options.Auth = "exec"
	if x.attemptWith(ctx, f, options) == nil {
		return nil
	}
	return err
}

func (x *fixing) attemptWith(ctx context.Context, f finding.Finding, options Options) error {
	r, err := read(ctx, x.root, x.verdict, x.changes, options)
	if err != nil {
		return err
	}
	own, err := fixerOf(f).locate(r, f)
	if err != nil {
		return err
	}
	edited, err := own.edited(fixerOf(f))
	if err != nil {
		return err
	}
	others, err := x.editOthers(ctx, f, own, edited)
	if err != nil {
		return err
	}
	changes := maps.Clone(x.changes)
	maps.Copy(changes, edited)
	for _, other := range others {
		if _, err := other.verify(ctx, changes); err != nil {
			return err
		}
	}
	after, err := r.verify(ctx, changes)
	if err != nil {
		return err
	}
	if err := own.checkProgress(f, after); err != nil {
		return err
	}
	x.changes = changes
	x.verdict = after
	for _, note := range own.notes {
		if !slices.Contains(x.notes, note) {
			x.notes = append(x.notes, note)
		}
	}
	return nil
}

// editOthers drafts the same fix in each root that shares an edited file. Each must come
// to the same content for such a file. What it needs in files of its own is added to edited.
func (x *fixing) editOthers(
	ctx context.Context, f finding.Finding, own *site, edited tree.Changes,
) (others []*reading, err error) {
	seen := map[string]bool{x.root.Name(): true}
	for files := slices.Sorted(maps.Keys(edited)); len(files) > 0; files = files[1:] {
		sharing, err := x.root.Sharing(ctx, files[0])
		if err != nil {
			return nil, refuse("%s may be used by other roots: %s", text.Span(files[0]), err)
		}
		for _, root := range sharing {
			if seen[root.Name()] {
				continue
			}
			seen[root.Name()] = true
			other, theirs, err := x.editOther(ctx, root, f, own)
			if err == nil {
				files, err = include(edited, theirs, files)
			}
			if err != nil {
				const format = "%s is also used by %s, for which this fix is not right: %s"
				return nil, disagreement{refusal(fmt.Sprintf(format, text.Span(files[0]), text.Span(root.Name()), err))}
			}
			others = append(others, other)
		}
	}
	return others, context.Cause(ctx)
}

// include adds another root's changes to those so far, and its further files to the queue.
func include(edited, theirs tree.Changes, queue []string) ([]string, error) {
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		switch ours := edited[name]; {
		case ours == nil:
			edited[name] = theirs[name]
			queue = append(queue, name)
		case !bytes.Equal(ours.Content, theirs[name].Content):
			return queue, refuse("it would need another edit")
		}
	}
	return queue, nil
}

func (x *fixing) editOther(
	ctx context.Context, root Root, f finding.Finding, own *site,
) (*reading, tree.Changes, error) {
	verdict, err := root.Check(ctx, x.changes)
	if err != nil {
		return nil, nil, err
	}
	// The flag is about one root, so no other may rest on it.
	options := own.Options
	options.Cluster = ""
	r, err := read(ctx, root, verdict, x.changes, options)
	if err != nil {
		return nil, nil, err
	}
	theirs, err := r.counterpart(own, f)
	if theirs == nil || err != nil {
		return r, nil, err
	}
	edited, err := theirs.edited(fixerOf(f))
	return r, edited, err
}

// verify checks the root after the changes, and refuses them if anything fails that did not.
func (r *reading) verify(ctx context.Context, changes tree.Changes) (Verdict, error) {
	after, err := r.root.Check(ctx, changes)
	if ctx.Err() != nil {
		return after, context.Cause(ctx)
	}
	if err != nil {
		return after, refuse("%s could not be checked after the edit: %s", text.Span(r.root.Name()), text.Cause(err))
	}
	for _, f := range after.Findings {
		before := r.verdict.find(f)
		failedBefore := before != nil && before.IsFailure()
		if f.IsFailure() && !failedBefore {
			return after, refuse("after the edit, %s would fail %s", text.Span(r.root.Name()), text.Span(string(f.Rule)))
		}
	}
	return after, nil
}

func (s *site) checkProgress(f finding.Finding, after Verdict) error {
	reachesOwnCluster := func(facts *trace.Facts) bool {
		connection := facts.Connections[s.address]
		return connection != nil && len(connection.Links) > 0
	}
	if s.addsLookup && slices.ContainsFunc(after.Facts, reachesOwnCluster) {
		return splitFirst
	}
	remaining := after.find(f)
	switch {
	case remaining == nil:
		return nil
	case f.Rule == "untraced-connection" && remaining.Message != f.Message:
		// It is now about the module's next provider.
		return nil
	case f.Rule == "unordered-access" && len(remaining.Workloads) < len(f.Workloads):
		return nil
	}
	return refuse("editing the provider's block would not remove its cause")
}
