package fix

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
)

// use is one reference to a data source, and the declaration that holds it.
type use struct {
	in  model.Declaration
	ref addr.Ref
}

// usesOf lists the references in the module to a data source or a local value.
func (s *site) usesOf(subject string) []use {
	var uses []use
	for _, declaration := range s.syntax().Declarations {
		for _, reference := range referencesIn(declaration.Node, subject) {
			uses = append(uses, use{declaration, addr.ParseRef(reference.Traversal)})
		}
	}
	return uses
}

func referencesIn(node hclsyntax.Node, subject string) (found []*hclsyntax.ScopeTraversalExpr) {
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
		reference, isReference := node.(*hclsyntax.ScopeTraversalExpr)
		if isReference && addr.ParseRef(reference.Traversal).Subject() == subject {
			found = append(found, reference)
		}
		return nil
	})
	return found
}

// feedsOnlyProviders reports whether an ephemeral value may go into a declaration.
func (s *site) feedsOnlyProviders(declaration model.Declaration, seen map[string]bool) bool {
	if declaration.Type != "locals" || seen[declaration.Name] {
		return declaration.Type == "provider" || declaration.Type == "locals"
	}
	seen[declaration.Name] = true
	return !slices.ContainsFunc(s.usesOf(declaration.Name), func(u use) bool { return !s.feedsOnlyProviders(u.in, seen) })
}

// tokenIssuers returns the data sources and ephemeral resources that the provider's own token comes from.
// It reports whether there is nothing else.
func (s *site) tokenIssuers(c *settings, role catalog.RoleName) (issuers []addr.Resource, only bool) {
	only = true
	for i, config := range c.configs {
		for _, a := range config.Given {
			if a.Role.Name != role {
				continue
			}
			for _, origin := range a.Origins {
				_, isIssuer := catalog.BuiltinRecipes().Issuers[origin.Object.Addr.Type]
				if origin.Kind != eval.Resource || !isIssuer || origin.Object.Scope != s.views[i].scope {
					only = false
				} else if !slices.Contains(issuers, origin.Object.Addr) {
					issuers = append(issuers, origin.Object.Addr)
				}
			}
		}
	}
	return issuers, only
}

// renewToken takes a token from an ephemeral resource, which is opened again for the apply.
func (s *site) renewToken() error {
	c, err := s.settings()
	if err != nil {
		return err
	}
	issuers, _ := s.tokenIssuers(c, catalog.Token)
	inDocument, _ := s.tokenIssuers(c, catalog.RawKubeconfig)
	issuers = slices.DeleteFunc(append(issuers, inDocument...), func(r addr.Resource) bool { return r.Mode != addr.Data })
	switch {
	case len(issuers) == 0:
		return refuse("its token comes from a program or from another module")
	case s.Auth == "exec":
		return s.replaceTokenWithCommand(c)
	}
	for _, issuer := range issuers {
		err := s.needEphemeral(c, issuer.Type)
		switch {
		case err != nil && c.has("exec"):
			return err
		case err != nil:
			return refuse("%s. `--auth exec` runs a command instead", err)
		}
		if err := s.makeEphemeral(issuer); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) replaceTokenWithCommand(c *settings) error {
	to := s.targetOfHost(c)
	if to == nil || c.has("exec") || !c.takesEndpoint() {
		return refuse("its `host` does not come from one lookup, or it has an `exec` already")
	}
	var way connection
	if err := s.signIn(c, to, &way); err != nil {
		return err
	}
	c.exchange([]string{"token", "exec"}, []string{c.execSettings(way.exec)}, "")
	return nil
}

// makeEphemeral changes the data source in place, or gives it a twin if something needs its value in the state.
func (s *site) makeEphemeral(issuer addr.Resource) error {
	data, err := s.open(issuer.String())
	if err != nil {
		return err
	}
	label := s.label("ephemeral."+issuer.Type, issuer.Name)
	isStillUsed := s.syntax().Uneditable != ""
	done := map[hclsyntax.Node]bool{}
	for _, u := range s.usesOf(issuer.String()) {
		if done[u.in.Node] {
			continue
		}
		done[u.in.Node] = true
		if !s.feedsOnlyProviders(u.in, map[string]bool{}) {
			isStillUsed = true
			continue
		}
		keepsSome, err := s.repoint(u.in, issuer, "ephemeral."+issuer.Type+"."+label)
		if err != nil {
			return err
		}
		isStillUsed = isStillUsed || keepsSome
	}
	header := hcl.RangeBetween(data.block().TypeRange, data.block().LabelRanges[1])
	renamed := "ephemeral " + hcledit.Quote(issuer.Type) + " " + hcledit.Quote(label)
	if isStillUsed {
		data.Append(renamed + " {" + contentOf(data) + "}")
	} else {
		data.Replace(header, renamed)
	}
	return nil
}

// repoint changes a declaration's references to the token. It reports whether any to another attribute remain.
func (s *site) repoint(declaration model.Declaration, issuer addr.Resource, to string) (keepsSome bool, err error) {
	w, err := s.draft.open(s.syntax(), declaration)
	if err != nil {
		return false, err
	}
	token := addr.Step(s.Catalog.ShortLived[issuer.Kind()])
	for _, reference := range referencesIn(w.node, issuer.String()) {
		rest := addr.ParseRef(reference.Traversal).Rest
		if len(rest) > 0 && !slices.Contains(rest, token) {
			keepsSome = true
			continue
		}
		w.Replace(reference.Traversal[:3].SourceRange(), to)
	}
	return keepsSome, nil
}
