package fix

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace/arguments"
)

// writerOf returns the resource of the provider's module that writes its kubeconfig.
func (s *site) writerOf(c *settings) (writer addr.Resource, isWritten bool) {
	paths := c.provider.Arguments[catalog.Kubeconfig]
	at := slices.IndexFunc(paths, c.has)
	if at < 0 {
		return writer, false
	}
	read, _ := c.item(paths[at])
	if list, isList := read.value.(*hclsyntax.TupleConsExpr); isList && len(list.Exprs) == 1 {
		read.value = list.Exprs[0]
	}
	o := &outliner{syntax: s.syntax()}
	// Terraform runs in the root module's folder, so there the three spellings are one.
	here := strings.NewReplacer(o.part("path.root"), ".", o.part("path.cwd"), ".")
	if s.views[0].scope.Parent == nil {
		here = strings.NewReplacer(o.part("path.root"), ".", o.part("path.cwd"), ".", o.part("path.module"), ".")
	}
	wanted := path.Clean(here.Replace(o.outline(c.File, read.value)))
	var found []addr.Resource
	for _, resource := range eval.Sorted(s.module().Resources) {
		declarations := s.syntax().Named(resource.String())
		if !s.Catalog.WritesFile(resource) || len(declarations) != 1 {
			continue
		}
		argument := s.Catalog.Files[resource.Type].Path
		written := path.Clean(here.Replace(o.outline(declarations[0].File, argumentOf(declarations[0].Block(), argument))))
		if wanted == written || wanted == o.part(resource.String()+"."+argument) {
			found = append(found, resource)
		}
	}
	if len(found) != 1 || s.module().Resources[found[0]].Conditional() {
		return writer, false
	}
	return found[0], true
}

// fromWritten takes the connection from whatever gives the kubeconfig its content.
func (s *site) fromWritten(c *settings, writer addr.Resource) (connection, error) {
	content, err := s.contentOf(c, writer)
	if err != nil {
		return connection{}, err
	}
	context := selectorOf(c)
	for _, name := range c.provider.Arguments[catalog.Context] {
		isWholeContext := name == context.name && name != "config_context_cluster" && c.takesEndpoint()
		if c.has(name) && !isWholeContext {
			return connection{}, refuse("its %s picks a part of the kubeconfig that this state writes", text.Span(name))
		}
	}
	s.note(text.Span(s.address) + " now reads what " + text.Span(writer.String()) + " writes, and not the file. " +
		"That resource is left, since removing it deletes the file.")
	if !c.takesEndpoint() {
		return connection{document: content}, nil
	}
	if to := s.issuerOfDocument(c, content); to != nil {
		way := connection{host: to.fill(to.recipe.Host), authority: to.fill(to.recipe.Authority)}
		if c.hasCredential() {
			return way, nil
		}
		return way, s.signIn(c, to, &way)
	}
	name := ""
	if !context.isPath {
		name = c.Text(context.value.Range())
	}
	cluster, user := s.decode(c, content, name)
	way := connection{host: cluster + ".server", authority: cluster + `["certificate-authority-data"]`, isOptional: true}
	if !c.hasCredential() {
		s.takeUser(&way, writer, user)
	}
	return way, nil
}

func (s *site) contentOf(c *settings, writer addr.Resource) (string, error) {
	w, err := s.open(writer.String())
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
		case !canHold(c.written, w, code):
			return "", refuse("the content of %s is generated elsewhere", text.Span(writer.String()))
		case strings.Contains(code, "\n") || hasLiteral(value):
			// A long document is not written twice, and nor is what may be a secret.
			code = writer.String() + "." + name
		}
		if name == "content_base64" {
			code = "base64decode(" + code + ")"
		}
		return code, nil
	}
	return "", refuse("%s copies another file", text.Span(writer.String()))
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

// issuerOfDocument returns the cluster or the lookup whose own kubeconfig the content is, or nil.
func (s *site) issuerOfDocument(c *settings, content string) *target {
	o := &outliner{syntax: s.syntax()}
	code := strings.ReplaceAll(o.expression(o.outlineOf(content)), ".0.", "[0].")
	for _, found := range s.candidates(c) {
		for i, credential := range found.recipe.Credentials {
			if credential.Document == "" || code != found.reference()+"."+credential.Document {
				continue
			}
			to := found.target()
			if i > 0 {
				to.auth = credential.Name
			}
			return to
		}
	}
	return nil
}

// decode adds the local values that pick a context's cluster and user out of a kubeconfig, as a client would.
func (s *site) decode(c *settings, content, context string) (cluster, user string) {
	var added []string
	local := func(label, value string) string {
		if existing := s.declaredAs("locals", value); existing != "" {
			return existing
		}
		label = s.label("local", label)
		added = append(added, label+" = "+value)
		return "local." + label
	}
	document := local("kubeconfig", "yamldecode("+content+")")
	if context == "" {
		context = document + `["current-context"]`
	}
	pick := func(kind, name string) string {
		entries := "[for entry in " + document + "." + kind + "s : entry." + kind + " if entry.name == " + operand(name) + "]"
		return local("kubeconfig_"+kind, entries+"[0]")
	}
	chosen := pick("context", context)
	cluster = pick("cluster", chosen+".cluster")
	user = pick("user", chosen+".user")
	if len(added) > 0 {
		c.Append(block("locals")(added...))
	}
	return cluster, user
}

// takeUser reads the kinds of credential that the kubeconfig may hold.
func (s *site) takeUser(way *connection, writer addr.Resource, user string) {
	if s.runsCommand(writer) {
		way.exec = &execCommand{
			apiVersion: user + ".exec.apiVersion",
			command:    user + ".exec.command",
			args:       "try(" + user + ".exec.args, null)",
			env:        "try({ for variable in " + user + ".exec.env : variable.name => variable.value }, null)",
		}
		return
	}
	way.token = user + ".token"
	way.certificate = user + `["client-certificate-data"]`
	way.key = user + `["client-key-data"]`
	s.note("That kubeconfig is taken to hold a token or a certificate. If it runs a command, add the same `exec`.")
}

var execKey = regexp.MustCompile(`\bexec"?\s*:`)

// runsCommand reports whether the written kubeconfig gets its token from a command.
func (s *site) runsCommand(writer addr.Resource) bool {
	o := s.views[0].scope.Object(writer)
	for _, name := range s.Catalog.Files[writer.Type].Content {
		content := o.Config().Body()[name]
		if content == nil {
			continue
		}
		// The first finds it in a template, and the second in an object that is encoded.
		command := addr.Path{addr.Step(name), eval.Decoded, "users", addr.Every, "user", "exec", "command"}
		isSpeltOut := func(origin eval.Origin) bool { return !origin.Whole }
		if execKey.MatchString(o.Env().Sketch(content)) || slices.ContainsFunc(o.Argument(command), isSpeltOut) {
			return true
		}
	}
	origins := arguments.Behind(s.Catalog, o.Arguments(s.Catalog.Files[writer.Type].Content))
	recipes := catalog.BuiltinRecipes()
	needsCommand := func(origin eval.Origin) bool { return recipes.ExecDocuments.Has(origin.Object.Addr) }
	givesToken := func(origin eval.Origin) bool { return recipes.Issuers[origin.Object.Addr.Type].Since != "" }
	return slices.ContainsFunc(origins, needsCommand) && !slices.ContainsFunc(origins, givesToken)
}
