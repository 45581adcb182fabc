package fix

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
)

// AuthNames lists the credentials that some cloud has.
func AuthNames() []string {
	var names []string
	for _, recipe := range catalog.BuiltinRecipes().All() {
		for _, credential := range recipe.Credentials {
			names = append(names, credential.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// signIn adds the chosen credentials to a connection, or else the first that the root's versions allow.
func (s *site) signIn(c *settings, to *target, way *connection) error {
	wanted := cmp.Or(s.Auth, to.auth)
	err := refuse("its cloud has no credentials called %s", text.Span(wanted))
	for _, credential := range to.recipe.Credentials {
		if wanted != "" && credential.Name != wanted {
			continue
		}
		err = s.allow(c, to, credential)
		if err == nil {
			return s.writeCredential(c, to, credential, way)
		}
	}
	return err
}

// allow checks that the root can use the credentials, and adds the version constraints that they need.
func (s *site) allow(c *settings, to *target, credential catalog.Credential) error {
	if issuer := credential.Issuer.Type; issuer != "" {
		return s.needEphemeral(c, issuer)
	}
	if credential.Since != "" {
		return s.needProvider(c, to.recipe.Provider, credential.Since)
	}
	return nil
}

func (s *site) writeCredential(c *settings, to *target, credential catalog.Credential, way *connection) error {
	way.token = to.fill(credential.Token)
	way.certificate = to.fill(credential.Certificate)
	way.key = to.fill(credential.Key)
	if kind := credential.Issuer.Type; kind != "" {
		way.token = s.issuer(c, to, credential) + "." + s.Catalog.ShortLived["data."+kind]
	}
	if exec := credential.Exec; exec != nil {
		way.exec = &execCommand{
			apiVersion: hcledit.Quote(catalog.ExecVersion),
			command:    hcledit.Quote(exec.Command),
			when:       to.fill(exec.When),
		}
		flags, err := s.identityFlags(c, to, exec)
		if err != nil {
			return err
		}
		if exec.Args != "" {
			way.exec.args = "[" + strings.Join(append([]string{to.fill(exec.Args)}, flags...), ", ") + "]"
		}
	}
	s.note(text.Span(s.address) + " now connects to the cluster of " + text.Span(to.reference) + ".")
	s.note("The runner needs " + credential.Needs + ".")
	s.note("The identity that connects may not be the one that did before. Check that a plan shows no change.")
	return nil
}

// issuer returns the ephemeral resource that gives the token, and adds it if need be.
func (s *site) issuer(c *settings, to *target, credential catalog.Credential) string {
	kind := "ephemeral." + credential.Issuer.Type
	var lines []string
	if to.provider != "" {
		lines = append(lines, "provider = "+to.provider)
	}
	lines = append(lines, to.fill(credential.Issuer.Arguments))
	if existing := s.declaredAs(kind, strings.Join(lines, "\n")); existing != "" {
		return existing
	}
	label := s.label(kind, to.address[strings.LastIndex(to.address, ".")+1:])
	c.Append(block("ephemeral", credential.Issuer.Type, label)(lines...))
	return kind + "." + label
}

// identityFlags repeats the arguments with which the cloud's provider chooses its identity.
func (s *site) identityFlags(c *settings, to *target, exec *catalog.ExecCommand) ([]string, error) {
	cloudName := cmp.Or(to.provider, to.recipe.Provider)
	cloud, err := s.open("provider." + cloudName)
	if err != nil {
		return nil, nil //nolint:nilerr // A provider with no block here has no arguments to repeat.
	}
	var words []string
	for _, argument := range slices.Sorted(maps.Keys(exec.Flags)) {
		value := nestedArgument(cloud.block(), argument)
		if value == nil || s.mayBeBlank(cloudName, argument) {
			continue
		}
		if hasLiteral(value) && s.MayEdit != nil && s.MayEdit(cloud.path) != nil {
			return nil, refuse("its command would repeat %s from %s, which git ignores or filters. "+
				"Move that value to a variable",
				text.Span(argument), text.Span(cloud.path))
		}
		if code := cloud.Text(value.Range()); canHold(c.written, cloud, code) {
			words = append(words, hcledit.Quote(exec.Flags[argument]), code)
		}
	}
	return words, nil
}

// mayBeBlank reports whether some environment leaves an argument of another provider null or empty.
func (s *site) mayBeBlank(provider, argument string) bool {
	for _, v := range s.views {
		for _, other := range v.scope.Module.Providers {
			if other.String() != provider {
				continue
			}
			if slices.Contains(possibleTexts(v.scope.Env(), other.Body, addr.ParsePath(argument)), "") {
				return true
			}
		}
	}
	return false
}

// nestedArgument returns the expression at a name such as assume_role.role_arn, or nil.
func nestedArgument(outer *hclsyntax.Block, dotted string) hclsyntax.Expression {
	name, rest, isNested := strings.Cut(dotted, ".")
	if !isNested {
		return argumentOf(outer, name)
	}
	if blocks := hcledit.Blocks(outer.Body, name); len(blocks) == 1 {
		return nestedArgument(blocks[0], rest)
	}
	return nil
}
