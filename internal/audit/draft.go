package audit

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/settings"
)

const draftHeader = `# A draft. Give each waiver its owner and its real reason before you use it.
# Once the gate is mandatory, write "existing: freeze", so that mixed states cannot grow.`

// WriteWaivers drafts the settings under which no surveyed layout is blocked.
// A harmful run gets no waiver, which would let the next such run through.
func (r *Report) WriteWaivers(w io.Writer, now time.Time) error {
	const term = 90 * 24 * time.Hour
	draft := struct {
		Existing finding.Level     `yaml:"existing"`
		Waivers  []settings.Waiver `yaml:"waivers"`
	}{Existing: finding.Warn}
	drafted := map[settings.Waiver]bool{}
	for _, workspace := range r.Workspaces {
		for _, f := range workspace.Findings {
			waiver := settings.Waiver{
				Rule: f.Rule, Workspace: workspace.Name, Address: f.Address, Owner: "unassigned",
				Reason: "found by the audit of " + string(r.Date), Expires: settings.DateOf(now.Add(term)),
			}
			help, _ := helpOf(f.Rule)
			needsWaiver := f.Level == finding.Fail && !f.Existing && !help.IsAboutOneRun()
			if needsWaiver && !drafted[waiver] {
				drafted[waiver] = true
				draft.Waivers = append(draft.Waivers, waiver)
			}
		}
	}
	slices.SortStableFunc(draft.Waivers, func(a, b settings.Waiver) int {
		return strings.Compare(a.Workspace, b.Workspace)
	})
	fmt.Fprintln(w, draftHeader)
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return encoder.Encode(draft)
}
