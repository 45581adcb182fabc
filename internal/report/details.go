package report

import (
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// headline is the finding in one line; a user's message may have more.
func headline(f finding.Finding) string {
	if f.HasID() {
		return string(f.Rule) + ": " + f.Message
	}
	return f.Message
}

// detail is one labelled line under a finding's headline.
type detail struct {
	label, text string
	kind        detailKind
}

// detailKind says what a detail's text is made of, and so how it may be shown.
type detailKind int

const (
	// ownProse was written by us, apart from the parts between backticks.
	ownProse detailKind = iota
	// advice is our prose too, and is long enough to be wrapped.
	advice
	// addresses are each between backticks.
	addresses
	// usersText comes from a user's policy, and is plain text.
	usersText
	// link is the address of the rule's page.
	link
)

// details lists what is known of a finding. A plain conftest rule has nothing but
// its message, unless it is about an address.
func details(f finding.Finding) []detail {
	var all []detail
	add := func(label string, kind detailKind, text string) {
		if text != "" {
			all = append(all, detail{label: label, text: text, kind: kind})
		}
	}
	adviceKind := usersText
	if f.Builtin {
		adviceKind = advice
	}
	add("Rule", usersText, f.Title)
	if f.Position.File != "" && (f.HasID() || f.Address != "") {
		add("At", addresses, text.Span(f.Position.String()))
	}
	add("In", addresses, environments(f))
	add("Chain", addresses, chain(f))
	if f.Level != finding.Waived {
		add("Workloads", addresses, workloads(f))
		add("Risk", adviceKind, f.Impact)
		add("Fix", adviceKind, f.Fix)
	}
	for _, note := range f.Notes {
		add("Note", ownProse, note)
	}
	add("Docs", link, f.Page())
	return all
}

func chain(f finding.Finding) string {
	steps := make([]string, len(f.Chain))
	for i, address := range f.Chain {
		steps[i] = text.Span(address)
	}
	return strings.Join(steps, " → ")
}

func environments(f finding.Finding) string {
	switch len(f.Environments) {
	case 0:
		return ""
	case 1:
		return "environment " + text.Span(f.Environments[0])
	}
	return "environments " + text.Some(f.Environments, 10, text.Span)
}

// workloads is empty if the chain already names the only one.
func workloads(f finding.Finding) string {
	if len(f.Workloads) == 1 && len(f.Chain) > 0 {
		return ""
	}
	return text.Some(f.Workloads, 10, text.Span)
}

// explained is the headline with its details, a line each.
func explained(f finding.Finding) string {
	lines := []string{headline(f)}
	for _, d := range details(f) {
		lines = append(lines, d.label+": "+d.text)
	}
	return strings.Join(lines, "\n")
}
