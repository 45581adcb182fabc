package fix

import (
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

// writer is a resource that writes a file, in the provider's module or in one that it calls.
type writer struct {
	eval.Object
	declaration model.Declaration
	// call is the name of the module call that holds it. It is empty in the provider's own module.
	call string
}

func (w writer) String() string {
	if w.call == "" {
		return w.Addr.String()
	}
	return "module." + w.call + "." + w.Addr.String()
}

// writers lists those that have exactly one instance and whose code can be edited.
func (s *site) writers() (all []writer) {
	own := s.views[0].scope
	add := func(scope *eval.Scope, call string) {
		for _, resource := range eval.Sorted(scope.Module.Resources) {
			if !s.Catalog.WritesFile(resource) || scope.Module.Resources[resource].Conditional() {
				continue
			}
			if declarations := scope.Module.Syntax().Named(resource.String()); len(declarations) == 1 {
				all = append(all, writer{scope.Object(resource), declarations[0], call})
			}
		}
	}
	add(own, "")
	for _, name := range own.CallNames() {
		if call := own.Module.Calls[name]; call.Local() && !call.Conditional() && call.Module.Syntax != nil {
			add(own.Child(name), name)
		}
	}
	return all
}

// writerOf returns the one resource that writes the provider's kubeconfig.
func (s *site) writerOf(c *settings) (found writer, isWritten bool) {
	paths := c.provider.Arguments[catalog.Kubeconfig]
	at := slices.IndexFunc(paths, c.has)
	if at < 0 {
		return found, false
	}
	read, _ := c.item(paths[at])
	if list, isList := read.value.(*hclsyntax.TupleConsExpr); isList && len(list.Exprs) == 1 {
		read.value = list.Exprs[0]
	}
	o := &outliner{syntax: s.syntax()}
	wanted := cleanPath(o, s.views[0].scope, o.outline(c.File, read.value))
	matches := slices.DeleteFunc(s.writers(), func(w writer) bool { return !slices.Contains(s.pathsOf(o, w), wanted) })
	if len(matches) != 1 {
		return found, false
	}
	return matches[0], true
}

// cleanPath spells an outline from the root module's folder, in which Terraform runs.
func cleanPath(o *outliner, scope *eval.Scope, outline string) string {
	folders := strings.NewReplacer(
		o.part("path.root"), ".", o.part("path.cwd"), ".", o.part("path.module"), scope.Module.Dir)
	return path.Clean(folders.Replace(outline))
}

// pathsOf outlines the ways in which the provider's module can name a writer's file.
func (s *site) pathsOf(own *outliner, w writer) []string {
	o := own
	if w.call != "" {
		o = &outliner{syntax: w.Scope.Module.Syntax()}
	}
	argument := s.Catalog.Files[w.Addr.Type].Path
	written := cleanPath(o, w.Scope, o.outline(w.declaration.File, argumentOf(w.declaration.Block(), argument)))
	inside := []string{written, o.part(w.Addr.String() + "." + argument)}
	if w.call == "" {
		return inside
	}
	var outside []string
	// A variable or a local means something else in the caller.
	if !strings.ContainsFunc(written, func(character rune) bool { return character >= firstPart }) {
		outside = append(outside, written)
	}
	for _, output := range o.syntax.Declarations {
		if output.Type != "output" {
			continue
		}
		value := o.outline(output.File, argumentOf(output.Block(), "value"))
		if slices.Contains(inside, cleanPath(o, w.Scope, value)) {
			outside = append(outside, own.part("module."+w.call+"."+output.Block().Labels[0]))
		}
	}
	return outside
}

// contentOf returns an expression, in the provider's module, for what a writer writes.
func (s *site) contentOf(c *settings, file writer) (string, error) {
	w, err := s.draft.open(file.Scope.Module.Syntax(), file.declaration)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"content", "sensitive_content", "content_base64"} {
		value := argumentOf(w.block(), name)
		if value == nil {
			continue
		}
		code := w.Text(value.Range())
		switch {
		case file.call == "" && !canHold(c.written, w, code):
			return "", refuse("the content of %s is generated elsewhere", text.Span(file.String()))
		case strings.Contains(code, "\n") || hasLiteral(value):
			// A long document is not written twice, and nor is what may be a secret.
			code = file.Addr.String() + "." + name
		}
		if file.call != "" {
			code = outputOf(w, file, code)
		}
		if name == "content_base64" {
			code = "base64decode(" + code + ")"
		}
		return code, s.checkNoCycle(code)
	}
	return "", refuse("%s copies another file", text.Span(file.String()))
}

// outputOf returns the output of a writer's module that has an expression's value, and adds one if need be.
func outputOf(w written, file writer, code string) string {
	syntax := file.Scope.Module.Syntax()
	for _, output := range syntax.Declarations {
		if output.Type != "output" {
			continue
		}
		if value := argumentOf(output.Block(), "value"); value != nil && output.File.Text(value.Range()) == code {
			return "module." + file.call + "." + output.Block().Labels[0]
		}
	}
	name := hcledit.Unique("kubeconfig_content", func(name string) bool { return len(syntax.Named("output."+name)) > 0 })
	w.Append(block("output", name)("value = "+code, "sensitive = true"))
	return "module." + file.call + "." + name
}

// hasLiteral reports whether an expression spells out a value, other than a template's path.
func hasLiteral(expr hclsyntax.Expression) (found bool) {
	if call, isCall := expr.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "templatefile" && len(call.Args) == 2 {
		expr = call.Args[1]
	}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		_, isLiteral := node.(*hclsyntax.LiteralValueExpr)
		found = found || isLiteral
		return nil
	})
	return found
}
