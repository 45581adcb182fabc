// Package fix writes the edits that remove findings from a root module's source.
//
// It makes one edit at a time, and keeps it only if a new check shows that the finding is gone,
// that nothing else now fails, and that every root which shares a changed file needs the same edit.
// It never guesses a cluster. It reads and writes nothing itself: the result is a set of changes.
package fix

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/trace/arguments"
	"github.com/plangate/plangate/internal/tree"
)

// Root is a root module that can be checked as it would be after some changes.
type Root interface {
	// Name is its folder, as findings spell it.
	Name() string
	Check(ctx context.Context, changes tree.Changes) (Verdict, error)
	Read(ctx context.Context, changes tree.Changes) (Source, error)
	// Sharing lists the other roots that use a file. It fails if they cannot all be known.
	Sharing(ctx context.Context, file string) ([]Root, error)
}

// Verdict is what the built-in rules found, and in which facts.
type Verdict struct {
	Findings []finding.Finding
	Facts    []*trace.Facts
}

// Source is a root module's source.
type Source struct {
	// Files is the repository, and Dir the root's folder in it.
	Files *tree.Tree
	Dir   string
	// Deployments holds the root module under the values of each of its environments.
	Deployments []*model.Root
	// Environments counts those that the repository shows.
	Environments int
}

// Options are the user's choices.
type Options struct {
	Catalog *catalog.Catalog
	// Cluster names the cluster of the providers whose source does not show one.
	Cluster string
	// Auth names the credentials to use in place of the cloud's usual ones.
	Auth string
	// OnlyWritten limits the fixes to providers whose kubeconfig this state writes.
	OnlyWritten bool
	// MayEdit is nil, or says why a file must not be changed.
	MayEdit func(file string) error
	// MostAttempts limits the edits that are tried, unless it is zero.
	MostAttempts int
}

// Result is what became of a root's findings.
type Result struct {
	// Changes includes those that the run started from.
	Changes tree.Changes
	// Fixed lists the findings that are gone, and Notes what their edits ask of the user.
	Fixed []finding.Finding
	Notes []string
	Left  []Left
}

// Left is a finding that remains. Why is empty if its rule has no fix.
type Left struct {
	finding.Finding
	Why string
}

// WaitsForSplit reports whether the finding can be fixed once the root is split.
func (l Left) WaitsForSplit() bool { return l.Why == string(splitFirst) }

// refusal is the reason why a finding is left. Any other error ends the run.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// Covers reports whether some findings like this one can be fixed.
func Covers(f finding.Finding) bool {
	return f.Builtin && f.Level != finding.Waived && fixerOf(f) != nil
}

// MayRemove is false where the facts alone show that a finding has no fix without --cluster.
// That is so for a provider with no endpoint, path or context, since nothing then names its cluster.
func MayRemove(f finding.Finding, facts *trace.Facts) bool {
	if !Covers(f) {
		return false
	}
	if f.Rule == "untraced-connection" {
		return slices.ContainsFunc(slices.Collect(maps.Values(facts.Offered)), mayShowCluster)
	}
	connection := facts.Connections[f.Address]
	return f.Rule != "unconfigured-provider" || connection == nil || mayShowCluster(connection)
}

func mayShowCluster(connection *trace.Connection) bool {
	isGiven := func(role catalog.RoleName) bool {
		state := connection.Arguments[role].State
		return state == arguments.Set || state == arguments.Hidden
	}
	return slices.ContainsFunc([]catalog.RoleName{catalog.Endpoint, catalog.Kubeconfig, catalog.Context}, isGiven)
}

// fixing is the work on one root.
type fixing struct {
	Options
	root     Root
	verdict  Verdict
	changes  tree.Changes
	notes    []string
	reasons  map[cause]string
	attempts int
}

// cause identifies a finding from one check to the next.
type cause struct {
	rule    finding.Rule
	address string
}

func causeOf(f finding.Finding) cause { return cause{f.Rule, f.Address} }

// find returns the finding with the same rule and address, or nil.
func (v Verdict) find(f finding.Finding) *finding.Finding {
	for i := range v.Findings {
		if causeOf(v.Findings[i]) == causeOf(f) {
			return &v.Findings[i]
		}
	}
	return nil
}

// Run fixes what it can of the verdict, which is that of the root after the given changes.
func Run(ctx context.Context, root Root, verdict Verdict, changes tree.Changes, options Options) (Result, error) {
	x := &fixing{Options: options, root: root, verdict: verdict, changes: tree.Changes{}, reasons: map[cause]string{}}
	maps.Copy(x.changes, changes)
	// One edit can make another possible, and a second run must find nothing to do.
	for progressed := true; progressed; {
		var err error
		progressed, err = x.pass(ctx)
		if err != nil {
			return Result{}, err
		}
	}
	result := Result{Changes: x.changes, Notes: x.notes}
	for _, f := range verdict.Findings {
		if x.verdict.find(f) == nil {
			result.Fixed = append(result.Fixed, f)
		}
	}
	for _, f := range x.verdict.Findings {
		if f.Level != finding.Waived {
			result.Left = append(result.Left, Left{f, x.reasons[causeOf(f)]})
		}
	}
	return result, nil
}

func (x *fixing) pass(ctx context.Context) (progressed bool, err error) {
	candidates := slices.DeleteFunc(slices.Clone(x.verdict.Findings), func(f finding.Finding) bool {
		isLeftOut := x.OnlyWritten && f.Rule != "kubeconfig-provider"
		return !Covers(f) || isLeftOut
	})
	slices.SortStableFunc(candidates, func(a, b finding.Finding) int { return orderOf(a) - orderOf(b) })
	for _, candidate := range candidates {
		current := x.verdict.find(candidate)
		if current == nil {
			continue
		}
		if x.attempts == x.MostAttempts && x.MostAttempts > 0 {
			return false, nil
		}
		x.attempts++
		err := x.attempt(ctx, *current)
		if reason, isRefusal := errors.AsType[refusal](err); isRefusal {
			x.reasons[causeOf(candidate)] = string(reason)
			continue
		}
		if err != nil {
			return false, err
		}
		progressed = true
	}
	return progressed, nil
}
