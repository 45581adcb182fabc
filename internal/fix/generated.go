package fix

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// generated is Terraform code inside a template, such as the contents of a Terragrunt generate
// block. It is edited as plain code, in which a made-up word stands for each interpolation.
type generated struct {
	file string
	// outer is nil if the template is the whole file. Otherwise body is the part of it inside a heredoc.
	outer *hcledit.Editor
	body  hcl.Range

	code   *hcledit.Editor
	indent string
	// interpolations is keyed by the word that stands for each.
	interpolations map[string]string
}

var standIn = regexp.MustCompile(`tgx[0-9a-f]{12}xgt`)

func (d *draft) openGenerated(name string, content []byte, line int, declaration model.Declaration) (written, error) {
	g, err := d.templateAt(name, content, line)
	if err != nil {
		return written{}, refuse("%s is generated, and %s", text.Span(declaration.Name), err)
	}
	var found []hclsyntax.Node
	for _, block := range g.code.Body.Blocks {
		local := block.Body.Attributes[strings.TrimPrefix(declaration.Name, "local.")]
		switch {
		case declaration.Type == "locals" && block.Type == "locals" && local != nil:
			found = append(found, local)
		case declaration.Block() != nil && isSameBlock(block, declaration.Block()):
			found = append(found, block)
		}
	}
	if len(found) != 1 {
		return written{}, refuse("%s is generated, and its template does not spell it out", text.Span(declaration.Name))
	}
	return written{g.code, found[0], name}, nil
}

func isSameBlock(a, b *hclsyntax.Block) bool {
	sameAlias := hcledit.ConstantArgument(a.Body, "alias") == hcledit.ConstantArgument(b.Body, "alias")
	return a.Type == b.Type && slices.Equal(a.Labels, b.Labels) && sameAlias
}

func (d *draft) templateAt(name string, content []byte, line int) (*generated, error) {
	g := &generated{file: name}
	template := string(content)
	if path.Ext(name) == ".hcl" {
		if d.editors[name] == nil {
			file, err := hcledit.Parse(name, content)
			if err != nil {
				return nil, err
			}
			d.editors[name] = file.Edit()
		}
		g.outer = d.editors[name]
		g.body = heredocAt(g.outer.File, line)
		template = g.outer.Text(g.body)
	}
	for _, known := range d.generated {
		if known.file == name && known.body == g.body {
			return known, nil
		}
	}
	if template == "" {
		return nil, refusal("is not written in a heredoc or a template file")
	}
	if err := g.parse(template); err != nil {
		return nil, err
	}
	d.generated = append(d.generated, g)
	return g, nil
}

// heredocAt returns the lines inside the heredoc that holds a line of the file. They are empty if there is none.
func heredocAt(file *hcledit.File, line int) (body hcl.Range) {
	_ = hclsyntax.VisitAll(file.Body, func(node hclsyntax.Node) hcl.Diagnostics {
		whole := node.Range()
		_, isTemplate := node.(*hclsyntax.TemplateExpr)
		if !isTemplate || line < whole.Start.Line || line > whole.End.Line {
			return nil
		}
		if source := file.Text(whole); strings.HasPrefix(source, "<<") {
			body.Start.Byte = whole.Start.Byte + strings.IndexByte(source, '\n') + 1
			body.End.Byte = whole.Start.Byte + strings.LastIndexByte(source, '\n') + 1
		}
		return nil
	})
	return body
}

var (
	unescape = strings.NewReplacer("$${", "${", "%%{", "%{")
	escape   = strings.NewReplacer("${", "$${", "%{", "%%{")
)

func (g *generated) parse(template string) error {
	masked, err := g.mask(template)
	if err != nil {
		return err
	}
	g.indent = commonIndent(masked)
	var code strings.Builder
	for line := range strings.Lines(masked) {
		code.WriteString(strings.TrimPrefix(line, g.indent))
	}
	file, err := hcledit.Parse(g.file, []byte(unescape.Replace(code.String())))
	if err != nil {
		return refusal("its template builds whole lines of code")
	}
	g.code = file.Edit()
	return nil
}

// mask replaces each interpolation by a word that depends only on its text.
func (g *generated) mask(template string) (string, error) {
	tokens, _ := hclsyntax.LexTemplate([]byte(template), g.file, hcl.InitialPos)
	g.interpolations = map[string]string{}
	var masked strings.Builder
	depth := 0
	copied := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenTemplateControl:
			return "", refusal("its template has `%{ }` directives")
		case hclsyntax.TokenTemplateInterp:
			if depth == 0 {
				masked.WriteString(template[copied:token.Range.Start.Byte])
				copied = token.Range.Start.Byte
			}
			depth++
		case hclsyntax.TokenTemplateSeqEnd:
			depth--
			if depth == 0 {
				interpolation := template[copied:token.Range.End.Byte]
				word := fmt.Sprintf("tgx%.6xxgt", sha256.Sum256([]byte(interpolation)))
				g.interpolations[word] = interpolation
				masked.WriteString(word)
				copied = token.Range.End.Byte
			}
		}
	}
	return masked.String() + template[copied:], nil
}

func commonIndent(code string) string {
	var indents []string
	for line := range strings.Lines(code) {
		if strings.TrimSpace(line) != "" {
			indents = append(indents, line[:len(line)-len(strings.TrimLeft(line, " \t"))])
		}
	}
	if len(indents) == 0 {
		return ""
	}
	return slices.MinFunc(indents, func(a, b string) int { return len(a) - len(b) })
}

func (g *generated) save(changes tree.Changes) {
	var template strings.Builder
	for line := range strings.Lines(escape.Replace(string(g.code.Bytes()))) {
		if strings.TrimSpace(line) != "" {
			template.WriteString(g.indent)
		}
		template.WriteString(standIn.ReplaceAllStringFunc(line, func(word string) string { return g.interpolations[word] }))
	}
	if g.outer == nil {
		changes.Write(g.file, []byte(template.String()))
		return
	}
	g.outer.Replace(g.body, template.String())
}

// unmasked puts the interpolations back into code that was read from a template.
func (d *draft) unmasked(code string) string {
	for _, g := range d.generated {
		for word, interpolation := range g.interpolations {
			code = strings.ReplaceAll(code, word, interpolation)
		}
	}
	return code
}

// canHold reports whether code may be copied from one place to another. An
// interpolation means nothing outside its own template.
func canHold(to, from written, code string) bool {
	return to.Editor == from.Editor || !standIn.MatchString(code)
}
