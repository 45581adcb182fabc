package custom

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// regoName matches the name that a rule has without an ID.
var regoName = regexp.MustCompile(`\.(deny|violation|warn)(_[a-zA-Z0-9]+)*$`)

// describe adds what the definition's METADATA says to the plain help. The
// nearest block that has a field gives it. A package's block counts only if it
// has an ID, since it otherwise describes a collection of unrelated rules.
func (p *Policies) describe(definition *ast.Rule, plain finding.Help) (finding.Help, error) {
	help := plain
	id := ""
	for _, link := range p.compiler.GetAnnotationSet().Chain(definition) {
		block := link.Annotations
		if block == nil || block.Scope == "subpackages" {
			continue
		}
		if block.Scope == "package" && customField(block, "id") == "" {
			continue
		}
		id = cmp.Or(id, customField(block, "id"))
		help.Title = cmp.Or(help.Title, oneLine(block.Title))
		help.Impact = cmp.Or(help.Impact, customField(block, "impact"), oneLine(block.Description))
		help.Fix = cmp.Or(help.Fix, customField(block, "fix"))
		help.Link = cmp.Or(help.Link, pageOf(block))
	}
	help.Rule = cmp.Or(finding.Rule(id), plain.Rule)

	isID := func(name finding.Rule) bool { return strings.EqualFold(string(name), id) }
	if slices.ContainsFunc(p.options.Reserved, isID) {
		return help, fmt.Errorf("the ID %s belongs to a built-in rule; give custom.id another", id)
	}
	if regoName.MatchString(id) && help.Rule != plain.Rule {
		return help, fmt.Errorf("the ID %s reads as the name of another rule; give custom.id another", id)
	}
	return help, nil
}

// customField returns a string or a number under custom, and otherwise nothing.
func customField(block *ast.Annotations, name string) string {
	switch value := block.Custom[name].(type) {
	case string, int, uint64, float64:
		return oneLine(fmt.Sprint(value))
	}
	return ""
}

// oneLine joins the lines of a YAML block.
func oneLine(prose string) string { return text.Line(strings.Join(strings.Fields(prose), " ")) }

// pageOf returns the block's first web address. Reports make it a link, so no
// other scheme will do.
func pageOf(block *ast.Annotations) string {
	candidates := []string{customField(block, "link")}
	for _, resource := range block.RelatedResources {
		candidates = append(candidates, resource.Ref.String())
	}
	for _, candidate := range candidates {
		page, err := url.Parse(candidate)
		if err == nil && slices.Contains([]string{"https", "http"}, page.Scheme) {
			return page.String()
		}
	}
	return ""
}
