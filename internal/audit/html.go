package audit

import (
	"cmp"
	"embed"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

//go:embed page
var pageFiles embed.FS

// WriteHTML writes one page that loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	parsed, err := template.New("report.html.tmpl").Funcs(template.FuncMap{
		"prose": prose,
		"name":  breakable[string],
		"rule":  breakable[finding.Rule],
		"join":  strings.Join,
		"count": text.Count,
	}).ParseFS(pageFiles, "page/*.tmpl")
	if err != nil {
		return err
	}
	return parsed.Execute(w, newPage(r))
}

// page is the report as the template reads it.
type page struct {
	*Report
	// Ending holds the waivers that have a last day and may be needed, soonest
	// first. EndingLater holds the rest of a long list.
	Ending, EndingLater []Waiver
	// Changes and Owners are keyed by workspace.
	Changes map[string][]pageChange
	Owners  map[string][]string
}

type pageChange struct {
	Key  string
	Rule finding.Rule
}

func newPage(r *Report) page {
	const mostEnding = 5
	p := page{Report: r, Changes: map[string][]pageChange{}, Owners: map[string][]string{}}
	var ending []Waiver
	for _, w := range r.Waivers {
		if w.Expires != "" && !w.Spare {
			ending = append(ending, w)
		}
		for _, workspace := range w.Workspaces {
			p.Owners[workspace] = append(p.Owners[workspace], w.Owner)
		}
	}
	slices.SortStableFunc(ending, func(a, b Waiver) int { return cmp.Compare(a.Expires, b.Expires) })
	p.Ending = ending[:min(len(ending), mostEnding)]
	p.EndingLater = ending[len(p.Ending):]
	if r.Comparison == nil {
		return p
	}
	for _, group := range r.Comparison.Groups() {
		for _, change := range group.Changes {
			p.Changes[change.Workspace] = append(p.Changes[change.Workspace], pageChange{group.Key, change.Rule})
		}
	}
	return p
}

// IsNew reports whether the earlier report lacked the rule in that workspace.
func (p page) IsNew(workspace string, rule finding.Rule) bool {
	return slices.Contains(p.Changes[workspace], pageChange{"new", rule})
}

// Style returns the page's CSS.
func (page) Style() (template.CSS, error) {
	content, err := pageFiles.ReadFile("page/report.css")
	return template.CSS(content), err
}

// Script returns the page's JavaScript.
func (page) Script() (template.JS, error) {
	content, err := pageFiles.ReadFile("page/report.js")
	return template.JS(content), err
}

// prose sets the addresses in built-in prose, which backticks enclose, as code.
func prose(s string) template.HTML {
	var out template.HTML
	for i, part := range strings.Split(s, "`") {
		if i%2 == 1 {
			out += "<code>" + breakable(part) + "</code>"
		} else {
			out += template.HTML(template.HTMLEscapeString(part))
		}
	}
	return out
}

// segment matches one step of an address or a path, with the mark that ends it.
var segment = regexp.MustCompile(`[^./\[]*[./\[]|[^./\[]+`)

// breakable escapes an address or a path, and lets a narrow screen wrap it
// between its steps. Only a step that is too long for a phone wraps at its underscores.
func breakable[T ~string](name T) template.HTML {
	const phoneColumns = 34
	steps := segment.FindAllString(string(name), -1)
	for i, step := range steps {
		steps[i] = template.HTMLEscapeString(step)
		if len(step) > phoneColumns {
			steps[i] = strings.ReplaceAll(steps[i], "_", "_<wbr>")
		}
	}
	return template.HTML(strings.Join(steps, "<wbr>"))
}
