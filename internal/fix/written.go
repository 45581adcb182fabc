package fix

import (
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace/arguments"
)

// fromWritten takes the connection from whatever gives the kubeconfig its content.
func (s *site) fromWritten(c *settings, file writer) (connection, error) {
	content, err := s.contentOf(c, file)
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
	s.note(text.Span(s.address) + " now reads what " + text.Span(file.String()) + " writes, and not the file. " +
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
		s.takeUser(&way, file, user)
	}
	return way, nil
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
func (s *site) takeUser(way *connection, file writer, user string) {
	if s.runsCommand(file) {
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
func (s *site) runsCommand(file writer) bool {
	o := file.Object
	for _, name := range s.Catalog.Files[o.Addr.Type].Content {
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
	origins := arguments.Behind(s.Catalog, o.Arguments(s.Catalog.Files[o.Addr.Type].Content))
	recipes := catalog.BuiltinRecipes()
	needsCommand := func(origin eval.Origin) bool { return recipes.ExecDocuments.Has(origin.Object.Addr) }
	givesToken := func(origin eval.Origin) bool { return recipes.Issuers[origin.Object.Addr.Type].Since != "" }
	return slices.ContainsFunc(origins, needsCommand) && !slices.ContainsFunc(origins, givesToken)
}
