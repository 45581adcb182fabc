package report

import (
	"slices"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// Advise adds a note to each failure that says whom to ask, and the names that a waiver
// needs. Without a contact, a plain conftest rule's finding stays as conftest prints it,
// unless it is for the reader of a comment.
func Advise(results []finding.Result, isComment bool) {
	for _, result := range results {
		for i := range result.Findings {
			f := &result.Findings[i]
			switch {
			case !f.IsFailure():
			case f.OneRun && result.Contact != "":
				f.Notes = append(slices.Clip(f.Notes), HelpAdvice(result.Contact, result.Workspace))
			case f.OneRun:
			case isComment || f.HasID() || result.Contact != "":
				f.Notes = append(slices.Clip(f.Notes), waiverAdvice(f.Rule, result))
			}
		}
	}
}

// HelpAdvice says whom to ask, without suggesting a waiver. The workspace may be empty.
func HelpAdvice(contact, workspace string) string {
	if workspace == "" {
		return "For help, ask " + text.Span(contact) + "."
	}
	return "For help, ask " + text.Span(contact) + " about the workspace " + text.Span(workspace) + "."
}

func waiverAdvice(rule finding.Rule, result finding.Result) string {
	whom := "the gate's operator"
	if result.Contact != "" {
		whom = text.Span(result.Contact)
	}
	ask := "To ask for a waiver, send " + whom + " your reason"
	if result.Workspace == "" {
		const unnamed = "This root has no name; `--repository` or `--workspace` gives it one."
		return ask + " and the rule " + text.Span(string(rule)) + ". " + unnamed
	}
	where := text.Span(result.Workspace)
	// In HCP Terraform the two names are the same.
	if !slices.Contains([]string{"", "default", result.Workspace}, result.TerraformWorkspace) {
		where += ", with the Terraform workspace " + text.Span(result.TerraformWorkspace)
	}
	return ask + ", the rule " + text.Span(string(rule)) + " and the workspace " + where + "."
}
