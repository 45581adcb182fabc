package fix

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

func (r *reading) workloadsOf(f finding.Finding) (*site, error) {
	s := r.newSite(f.Address, nil)
	s.workloads = f.Workloads
	return s, nil
}

// waitForAccess adds the access rule to the depends_on of each workload that can name it. It never
// edits a module call, whose depends_on would keep every data source inside from being read.
func (s *site) waitForAccess() error {
	access, _ := addr.ParseTarget(addr.ParseTraversal(s.address))
	err := refuse("its workloads are inside a module, and `depends_on` on a module defers the data sources in it")
	isEdited := false
	for _, address := range s.workloads {
		workload, _ := addr.ParseTarget(addr.ParseTraversal(address))
		at := slices.IndexFunc(s.scopes, func(scope *eval.Scope) bool { return scope.Path == workload.Module })
		if at < 0 || !workload.Module.Contains(access.Module) {
			continue
		}
		dependency := access.Resource.String()
		if calls := access.Module.Calls()[len(workload.Module.Calls()):]; len(calls) > 0 {
			dependency = "module." + calls[0]
		}
		if refused := s.addDependency(s.scopes[at], workload.Resource, dependency); refused != nil {
			err = refused
		} else {
			isEdited = true
			s.note(text.Span(address) + " now depends on " + text.Span(dependency) + ".")
		}
	}
	if isEdited {
		return nil
	}
	return err
}

func (s *site) addDependency(scope *eval.Scope, workload addr.Resource, dependency string) error {
	if dependenciesOf(scope, dependency)[scope.Object(workload).Node()] {
		return refuse("%s depends on %s, so that would be a cycle", text.Span(dependency), text.Span(workload.String()))
	}
	declaration, err := declarationIn(scope.Module.Syntax(), workload.String())
	if err != nil || declaration.Node == nil {
		return refuse("%s cannot be edited", text.Span(workload.String()))
	}
	w, err := s.draft.open(scope.Module.Syntax(), declaration)
	if err != nil {
		return err
	}
	list, _ := argumentOf(w.block(), "depends_on").(*hclsyntax.TupleConsExpr)
	switch {
	case list == nil && len(w.block().Body.Attributes)+len(w.block().Body.Blocks) == 0:
		w.Add(w.block(), "depends_on = ["+dependency+"]")
	case list == nil:
		w.Add(w.block(), "\ndepends_on = ["+dependency+"]")
	case len(list.Exprs) == 0:
		w.Replace(list.Range(), "["+dependency+"]")
	default:
		// At the front, the new element disturbs no comma and no comment.
		first := list.Exprs[0].Range()
		separator := ", "
		if first.Start.Line > list.Range().Start.Line {
			separator = ",\n" + strings.Repeat(" ", first.Start.Column-1)
		}
		w.Replace(first, dependency+separator+w.Text(first))
	}
	return nil
}

// dependenciesOf returns all that Terraform evaluates before an expression.
func dependenciesOf(scope *eval.Scope, code string) map[eval.Node]bool {
	expr, _ := hclsyntax.ParseExpression([]byte(code), "", hcl.InitialPos)
	seen := map[eval.Node]bool{}
	for queue := scope.Nodes(expr); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !seen[node] {
			seen[node] = true
			queue = append(queue, node.Dependencies()...)
		}
	}
	return seen
}

// checkNoCycle refuses to configure a provider from something that waits for one of its own resources.
func (s *site) checkNoCycle(code string) error {
	var workloads []string
	for _, facts := range s.verdict.Facts {
		for _, group := range facts.Groups {
			if slices.Contains(group.Connections, s.address) {
				workloads = append(workloads, group.Workloads...)
			}
		}
	}
	for node := range dependenciesOf(s.views[0].scope, code) {
		if object, isResource := node.Object(); isResource && slices.Contains(workloads, object.Address().String()) {
			return refuse("%s waits for a workload of this provider, so that would be a cycle", text.Span(code))
		}
	}
	return nil
}
