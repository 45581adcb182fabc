package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
)

// dropSecondCredential removes a token or the exec beside it, if both are the same identity's.
func (s *site) dropSecondCredential() error {
	c, err := s.settings()
	if err != nil {
		return err
	}
	issuers, only := s.tokenIssuers(c, catalog.Token)
	if len(issuers) != 1 || !only || !s.isSameIdentity(c, issuers[0]) {
		return refuse("its token and its command may be different identities, so only you can tell which should connect")
	}
	issuer := issuers[0]
	if issuer.Mode == addr.Ephemeral || !catalog.BuiltinRecipes().Issuers[issuer.Type].SharesCredentials {
		c.exchange([]string{"exec"}, nil, "")
		return nil
	}
	c.exchange([]string{"token"}, nil, "")
	s.note(text.Span(s.address) + " now runs its `exec` command, so the runner needs that program.")
	token, _ := c.item("token")
	isLastUse := len(s.usesOf(issuer.String())) == len(referencesIn(token.value, issuer.String()))
	if data, err := s.open(issuer.String()); err == nil && isLastUse && s.syntax().Uneditable == "" {
		data.RemoveBlock(data.block())
	}
	return nil
}

// isSameIdentity reports whether the command and the token's issuer both use the runner's own credentials.
func (s *site) isSameIdentity(c *settings, issuer addr.Resource) bool {
	known := catalog.BuiltinRecipes().Issuers[issuer.Type]
	exec, _ := c.item("exec")
	if exec.block != nil && exec.block.Type == "dynamic" {
		return false
	}
	for i, v := range s.views {
		commands := c.possible(v, "exec.command")
		env := v.scope.Env().Origins(v.block.Body, addr.ParsePath(c.provider.Within, "exec.env"))
		isPlain := len(commands) == 1 && slices.Contains(known.Commands, commands[0]) && len(env) == 0
		if !isPlain || c.configs[i].Exec.MayChooseIdentity || s.choosesIdentity(v, issuer, known.Identity) {
			return false
		}
	}
	return !slices.ContainsFunc(s.verdict.Findings, func(f finding.Finding) bool {
		return f.Rule == "crossed-clusters" && f.Address == s.address
	})
}

// choosesIdentity reports whether the issuer's provider may set one of the arguments.
func (s *site) choosesIdentity(v view, issuer addr.Resource, arguments []string) bool {
	config := v.scope.Module.Resources[issuer]
	if config == nil || v.scope.Parent != nil {
		return true
	}
	for _, provider := range v.scope.Module.Providers {
		isSet := func(name string) bool { return provider.Body[name] != nil }
		if provider.ProviderRef == config.Provider.ProviderRef && slices.ContainsFunc(arguments, isSet) {
			return true
		}
	}
	return false
}

// updateExecVersion changes the constant, in the provider's block or in a local value that it names.
func (s *site) updateExecVersion() error {
	w, err := s.open(s.providerName())
	if err != nil {
		return err
	}
	if !s.replaceVersion(w, map[string]bool{}) {
		return refuse("its `api_version` is not a constant in this module")
	}
	s.note("The command in `exec` must print `v1beta1` credentials. The `aws` command does from 1.24 and 2.6.3 on.")
	return nil
}

func (s *site) replaceVersion(w written, seen map[string]bool) (replaced bool) {
	_ = hclsyntax.VisitAll(w.node, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.TemplateExpr:
			if version := hcledit.Constant(node); version == strings.Replace(catalog.ExecVersion, "beta", "alpha", 1) {
				w.Replace(node.Range(), hcledit.Quote(catalog.ExecVersion))
				replaced = true
			}
		case *hclsyntax.ScopeTraversalExpr:
			ref := addr.ParseRef(node.Traversal)
			if ref.Kind != addr.LocalRef || seen[ref.Subject()] {
				break
			}
			seen[ref.Subject()] = true
			if local, err := s.open(ref.Subject()); err == nil && s.replaceVersion(local, seen) {
				replaced = true
			}
		}
		return nil
	})
	return replaced
}
