// Package finding is the result of a check. Rules and users' policies produce
// it, settings adjust it, and every output format is drawn from it.
package finding

import (
	"cmp"
	"slices"
	"strconv"
)

// Rule is the stable name that settings and waivers use for a rule. A built-in
// rule has a hyphenated name; a user's rule has the ID in its METADATA, or else
// its package and name, such as main.deny_tags.
type Rule string

// Level says what a finding does to the verdict.
type Level string

// The levels. Only Fail blocks a run.
const (
	Fail Level = "fail"
	Warn Level = "warn"
	// Waived is a finding that a waiver or a Rego exception covers.
	Waived Level = "waived"
	// Skipped is a Rego test that did not run.
	Skipped Level = "skipped"
)

// Position is a place in a source file. The zero value means unknown.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitzero"`
}

// String gives main.tf:12, or less where less is known.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Finding is one cause of trouble.
//
// In a built-in finding, Message, Impact, Fix and Notes are prose in which
// backticks enclose addresses and argument names; an enclosed part never holds
// a backtick, and only enclosed parts come from the plan. A user's
// finding has such Notes too, but its Message, Title, Impact and Fix are plain text.
type Finding struct {
	Rule     Rule
	Level    Level
	Message  string
	Address  string
	Position Position

	// Chain proves the finding, from a workload to its cluster.
	Chain []string
	// Workloads are the configured resources that the cause affects, sorted.
	Workloads []string
	// Environments are those of the root that have the finding, sorted. A plan has none.
	Environments []string
	// Impact says what will go wrong, and Fix what to do about it.
	Impact string
	Fix    string
	// Notes qualify the finding: a waiver, a lowered level, missing source.
	Notes []string

	// RegoName is the package and name of a user's rule, such as main.deny_tags.
	// It differs from Rule when the rule has an ID, and settings may use either.
	RegoName Rule
	// Title and Link come from the METADATA of a user's rule.
	Title string
	Link  string

	// Builtin is false for a finding from a user's policy.
	Builtin bool
	// Existing marks a mixed state that the prior state already held.
	Existing bool
	// Added lists those of the Workloads that the plan brings into the state.
	Added []string
	// Advisory marks a finding that only warns by default, although its rule fails.
	Advisory bool
	// WillBlock marks a failure that only warns because its workspace is advisory.
	WillBlock bool
	// OneRun marks a finding about a harmful run, and not a layout. It takes no
	// waiver, which would let the next such run through.
	OneRun bool
	// Fixable marks a finding that plangate fix removes, and Edits holds what that writes for its root.
	// FixableAfterSplit marks one that it removes once the root is split.
	Fixable, FixableAfterSplit bool
	Edits                      []Edit
	// NeverFails marks a warning that no level makes a failure, such as one about the way through its own rule.
	NeverFails bool
	// Unreadable marks a finding about source that could not be read. The level warn does not lower it.
	Unreadable bool
	// WaiverLine is the line in the settings of the waiver that covers it.
	WaiverLine int
	// Override is set if that, and no waiver, let the finding through.
	Override *Override
	// Metadata holds the other keys of a user's result object, as JSON.
	Metadata map[string]RawJSON
}

// HasID reports whether the rule has a name of its own that is worth showing.
func (f *Finding) HasID() bool {
	return f.Builtin || (f.RegoName != "" && f.RegoName != f.Rule)
}

// Page is the address of the rule's page. It is empty if a user's rule has none.
func (f *Finding) Page() string {
	if f.Builtin {
		return f.Rule.Page()
	}
	return f.Link
}

// IsFailure reports whether the finding blocks, or will once its workspace is no longer advisory.
func (f *Finding) IsFailure() bool { return f.Level == Fail || f.WillBlock }

// Lower makes the finding a warning, and says why.
func (f *Finding) Lower(note string) {
	f.Level = Warn
	f.Notes = append(slices.Clip(f.Notes), note)
}

// RawJSON is an encoded JSON value.
type RawJSON []byte

// MarshalJSON returns the value unchanged.
func (r RawJSON) MarshalJSON() ([]byte, error) { return r, nil }

// Sort puts findings in their stable order: failures first, then by rule,
// address and message.
func Sort(findings []Finding) {
	order := []Level{Fail, Warn, Waived, Skipped}
	rank := func(f Finding) int {
		if f.IsFailure() {
			return 0
		}
		return slices.Index(order, f.Level)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(rank(a), rank(b)),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Address, b.Address),
			cmp.Compare(a.Message, b.Message),
		)
	})
}
