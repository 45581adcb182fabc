package gate

import (
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/fix"
	"github.com/plangate/plangate/internal/text"
)

// Each attempt at a fix checks the root again, and each root that shares an edited
// file. These limits keep a hint from costing much more than the verdict.
const (
	mostAttemptsOffered = 24
	mostSharersOffered  = 5
	longestOffer        = 10 * time.Second
)

// offer is the drafting of a fix that a finding will only mention.
type offer struct {
	// isAlone is set when only this root is checked. No other root is then assumed to use the files in its folder.
	isAlone bool
	// skipsSharers is set once an edited file has too many other roots to check.
	skipsSharers bool
}

// offerFix marks the findings that plangate fix removes. It finds that out by drafting the
// fix. A finding stands without this, so an error here only leaves it unmarked.
func (g *Gate) offerFix(ctx context.Context, subject Subject, checked *variant, findings []finding.Finding) {
	if subject.Source == nil || !checked.mayHaveFix(findings) {
		return
	}
	root, err := g.fixable(subject)
	if err != nil {
		return
	}
	// Finding who else uses a root's own files means reading the whole
	// repository, which one root's check must not wait for.
	root.offer = &offer{isAlone: root.place.Root == nil || root.place.Root.Path == ""}
	if isSourceAsWritten(subject) {
		root.unchanged = checked
	}
	ctx, cancel := context.WithTimeout(ctx, longestOffer)
	defer cancel()
	fixed, err := root.fix(ctx, nil, fix.Options{MostAttempts: mostAttemptsOffered})
	if err != nil {
		return
	}
	advice := "Run " + text.Span("plangate fix "+root.Name()) + ", which prints this change"
	edits := fix.Edits(root.files(), fixed.Changes)
	if root.offer.skipsSharers {
		advice += " if it is right for all the roots that share the code"
		edits = nil
	}
	for i := range findings {
		f := &findings[i]
		isSame := sameCause(*f)
		waits := func(left fix.Left) bool { return isSame(left.Finding) && left.WaitsForSplit() }
		f.FixableAfterSplit = slices.ContainsFunc(fixed.Left, waits)
		if fix.Covers(*f) && slices.ContainsFunc(fixed.Fixed, isSame) {
			f.Fixable = true
			f.Edits = edits
			f.Fix = advice + ". " + f.Fix
		}
	}
}

// isSourceAsWritten reports whether a check is given no more than a fix is: no plan, values or Terraform workspace.
func isSourceAsWritten(subject Subject) bool {
	place, err := subject.Source()
	hasValues := len(place.Values) > 0 || place.HasVarFile || subject.Run.TerraformWorkspace != ""
	return err == nil && subject.Plan == nil && !subject.Provisional && !hasValues
}

func (v *variant) mayHaveFix(findings []finding.Finding) bool {
	for _, in := range v.readings {
		if slices.ContainsFunc(findings, func(f finding.Finding) bool { return fix.MayRemove(f, in.facts) }) {
			return true
		}
	}
	return false
}
