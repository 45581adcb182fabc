package audit

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"embed"
	"encoding/base64"
	"errors"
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
	p := newPage(r)
	var lists bytes.Buffer
	if err := parsed.ExecuteTemplate(&lists, "lists", p); err != nil {
		return err
	}
	if err := p.setLists(lists.Bytes()); err != nil {
		return err
	}
	return parsed.Execute(w, p)
}

// page is the report as the template reads it.
type page struct {
	*Report
	// Ending holds the waivers that have a last day and may be needed, soonest first.
	Ending []Waiver
	// Owners holds the waivers' owners, and Moves the changes of status, by workspace.
	Owners map[string][]string
	Moves  map[string]string
	// Lists is the workspaces, changes, waivers and overrides. A large report has Packed in its place.
	Lists  template.HTML
	Packed string

	trends map[ruleIn]string
}

// ruleIn is one rule in one workspace.
type ruleIn struct {
	workspace string
	rule      finding.Rule
}

func newPage(r *Report) *page {
	p := &page{Report: r, Owners: map[string][]string{}, Moves: map[string]string{}, trends: map[ruleIn]string{}}
	for _, w := range r.Waivers {
		if w.Expires != "" && !w.Spare {
			p.Ending = append(p.Ending, w)
		}
		for _, workspace := range w.Workspaces {
			p.Owners[workspace] = append(p.Owners[workspace], w.Owner)
		}
	}
	slices.SortStableFunc(p.Ending, func(a, b Waiver) int { return cmp.Compare(a.Expires, b.Expires) })
	if c := r.Comparison; c != nil {
		p.addChanges(c)
	}
	return p
}

func (p *page) addChanges(c *Comparison) {
	moves := map[string][]string{"blocked": c.NewlyBlocked, "unblocked": c.Unblocked, "unread": c.NewlyUnread}
	for move, names := range moves {
		for _, name := range names {
			p.Moves[name] = move
		}
	}
	for _, change := range c.New {
		p.trends[ruleIn{change.Workspace, change.Rule}] = "new"
	}
	for _, change := range c.Remaining {
		p.trends[ruleIn{change.Workspace, change.Rule}] = string(change.Trend)
	}
}

// setLists compresses the lists of a large report, which repeat the same advice thousands of
// times. A small one stays plain, so that it can be read where scripts do not run.
func (p *page) setLists(lists []byte) error {
	const largestPlain = 1 << 20
	if len(lists) <= largestPlain {
		p.Lists = template.HTML(lists)
		return nil
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, err := compressor.Write(lists)
	err = errors.Join(err, compressor.Close())
	p.Packed = base64.StdEncoding.EncodeToString(packed.Bytes())
	return err
}

// Trend returns new, worse or better for a rule in a workspace, or nothing.
func (p *page) Trend(workspace string, rule finding.Rule) string {
	return p.trends[ruleIn{workspace, rule}]
}

// Style returns the page's CSS.
func (*page) Style() (template.CSS, error) {
	content, err := pageFiles.ReadFile("page/report.css")
	return template.CSS(content), err
}

// Script returns the page's JavaScript.
func (*page) Script() (template.JS, error) {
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
