package fix

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// reading is one root's source, ready to be edited.
type reading struct {
	Options
	Source
	root    Root
	verdict Verdict
	// scopes holds each instance of each module that was read, in each environment.
	scopes []*eval.Scope
}

func read(ctx context.Context, root Root, verdict Verdict, changes tree.Changes, options Options) (*reading, error) {
	source, err := root.Read(ctx, changes)
	if err != nil {
		return nil, err
	}
	r := &reading{Options: options, Source: source, root: root, verdict: verdict}
	for _, deployment := range source.Deployments {
		evaluator := eval.New(ctx, deployment, false)
		r.addScopes(evaluator, evaluator.Root())
		if err := evaluator.Err(); err != nil {
			return nil, refusal(err.Error())
		}
	}
	return r, nil
}

func (r *reading) addScopes(evaluator *eval.Evaluator, scope *eval.Scope) {
	r.scopes = append(r.scopes, scope)
	for _, name := range scope.CallNames() {
		// Only the repository's own modules can be edited.
		if call := scope.Module.Calls[name]; call.Local() && call.Module.Syntax != nil && evaluator.Err() == nil {
			for _, instance := range scope.Instances(name) {
				r.addScopes(evaluator, instance)
			}
		}
	}
}

// site is the block that a finding is about, with the edits that are being drafted for it.
type site struct {
	*reading
	*draft
	needs
	// address is the provider configuration's or the access rule's, as the finding gives it.
	address string
	// views holds the block once for each environment, and for each instance of its module.
	views []view
	// workloads are set, in place of views, for a finding about their order.
	workloads  []string
	addsLookup bool
}

// view is a provider block under one set of values.
type view struct {
	scope *eval.Scope
	block *model.Provider
}

func (r *reading) newSite(address string, views []view) *site {
	return &site{reading: r, draft: newDraft(r.Files), address: address, views: views}
}

func (s *site) module() *model.Module { return s.views[0].scope.Module }
func (s *site) syntax() *model.Syntax { return s.module().Syntax() }

// edited runs a fixer, and returns the files that it changed.
func (s *site) edited(by *fixer) (tree.Changes, error) {
	if err := by.edit(s); err != nil {
		return nil, err
	}
	s.writeConstraints()
	changes := s.changes()
	for name := range changes {
		if slices.Contains(strings.Split(name, "/"), ".terraform") {
			return nil, refuse("%s is a downloaded file", text.Span(name))
		}
		if s.MayEdit == nil {
			continue
		}
		if err := s.MayEdit(name); err != nil {
			return nil, refusal(err.Error())
		}
	}
	return changes, nil
}

func addressOf(scope *eval.Scope, block *model.Provider) string {
	return strings.TrimPrefix(string(scope.Path)+".provider."+block.String(), ".")
}

func (r *reading) providerOf(f finding.Finding) (*site, error) { return r.providerAt(f.Address) }

func (r *reading) providerAt(address string) (*site, error) {
	for _, scope := range r.scopes {
		for _, block := range scope.Module.Providers {
			if addressOf(scope, block) == address && scope.Module.Syntax != nil {
				return r.newSite(address, r.viewsOf(block)), nil
			}
		}
	}
	name, isOfRoot := strings.CutPrefix(address, "provider.")
	if !isOfRoot || strings.ContainsAny(name, "./[") || r.scopes[0].Module.Syntax == nil {
		return nil, refuse("its connection is not a plain `provider` block in this repository")
	}
	implied := &model.Provider{ProviderRef: addr.ProviderRef{Name: name}, Implied: true, Body: model.Object{}}
	var views []view
	for _, scope := range r.scopes {
		if scope.Parent == nil {
			views = append(views, view{scope, implied})
		}
	}
	return r.newSite(address, views), nil
}

// viewsOf finds a block wherever this root uses it. The block may be one that another root has read.
func (r *reading) viewsOf(block *model.Provider) []view {
	var views []view
	for _, scope := range r.scopes {
		for _, other := range scope.Module.Providers {
			if other.ProviderRef == block.ProviderRef && r.isSamePlace(other.Meta.Position, block.Meta.Position) {
				views = append(views, view{scope, other})
			}
		}
	}
	return views
}

// offeredTo finds the provider that a finding about an unread module names.
func (r *reading) offeredTo(f finding.Finding) (*site, error) {
	for _, facts := range r.verdict.Facts {
		for address := range facts.Offered {
			if strings.Contains(f.Message, text.Span(address)) {
				return r.providerAt(address)
			}
		}
	}
	return nil, refusal("")
}

// counterpart returns the site in this root for the code that another root's site edits. It is nil if there is none.
func (r *reading) counterpart(theirs *site, f finding.Finding) (*site, error) {
	if theirs.workloads != nil {
		for _, own := range r.verdict.Findings {
			if own.Rule == f.Rule && r.isSamePlace(own.Position, f.Position) {
				return r.workloadsOf(own)
			}
		}
		return nil, refuse("it does not have this finding")
	}
	block := theirs.views[0].block
	if block.Implied {
		return nil, refuse("it would get a provider block too")
	}
	views := r.viewsOf(block)
	if len(views) == 0 {
		return nil, nil
	}
	return r.newSite(addressOf(views[0].scope, views[0].block), views), nil
}

// declaration returns the one place where the site's module declares a name. Its Node is nil if there is none.
func (s *site) declaration(name string) (model.Declaration, error) {
	return declarationIn(s.syntax(), name)
}

func declarationIn(syntax *model.Syntax, name string) (model.Declaration, error) {
	found := syntax.Named(name)
	switch {
	case len(found) > 1:
		return model.Declaration{}, refuse("an override file changes %s", text.Span(name))
	case len(found) == 1:
		return found[0], nil
	case syntax.Uneditable != "":
		return model.Declaration{}, refusal(syntax.Uneditable)
	}
	return model.Declaration{}, nil
}

// open returns a block of the site's module for editing.
func (s *site) open(name string) (written, error) {
	declaration, err := s.declaration(name)
	if err != nil {
		return written{}, err
	}
	if declaration.Node == nil {
		return written{}, refuse("%s is not declared in this module", text.Span(name))
	}
	return s.draft.open(s.syntax(), declaration)
}

func (s *site) providerName() string { return "provider." + s.views[0].block.String() }

// argumentOf returns the expression of a block's argument, or nil.
func argumentOf(block *hclsyntax.Block, name string) hclsyntax.Expression {
	if attribute := block.Body.Attributes[name]; attribute != nil {
		return attribute.Expr
	}
	return nil
}

// isSamePlace compares positions by their real file, since a root may reach one through a link.
func (r *reading) isSamePlace(a, b finding.Position) bool {
	return a.Line == b.Line && (a.File == b.File || isSameFile(a.File, b.File))
}

func isSameFile(a, b string) bool {
	realA, errA := tree.RealPath(a)
	realB, errB := tree.RealPath(b)
	return errA == nil && errB == nil && realA == realB
}
