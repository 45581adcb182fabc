package imports

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/plangate/plangate/internal/text"
)

// Warnings returns the section of the README that says what an import will still change.
func (a *Adoption) Warnings() string {
	affected := map[string][]string{}
	for _, o := range a.objects() {
		warnings := []string{o.Changes}
		if o.Instead != "" {
			warnings = []string{"**Not imported.** " + o.Instead}
		}
		if o.Version != "" && !o.IsPinned {
			warnings = append(warnings, "Make sure that `version` is "+text.Span(o.Version)+
				", the version that is installed. Without it, the apply installs the newest chart.")
		}
		for _, warning := range slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" }) {
			affected[warning] = append(affected[warning], text.Span(o.To))
		}
	}
	for _, address := range a.Kept {
		const warning = "It cannot be imported without printing or replacing its value. It stays in the old root, " +
			"and the new root reads it from a sensitive output."
		affected[warning] = append(affected[warning], text.Span(address))
	}
	var section strings.Builder
	section.WriteString("## What an import will still change\n\n")
	for _, warning := range slices.Sorted(maps.Keys(affected)) {
		fmt.Fprintf(&section, "- %s: %s\n", strings.Join(affected[warning], ", "), warning)
	}
	if len(affected) > 0 {
		section.WriteString("\nMoving the state avoids all of this. " +
			"`plangate split` does that when it is given the root module's folder.\n")
	} else {
		section.WriteString("plangate knows of no change for these resources. The new root's plan has the last word.\n")
	}
	return section.String()
}

//go:embed steps.md.tmpl
var stepsTemplate string

func (a *Adoption) steps() ([]byte, error) {
	page, err := template.New("steps").Funcs(template.FuncMap{"code": text.Span}).Parse(stepsTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, a)
	return out.Bytes(), err
}
