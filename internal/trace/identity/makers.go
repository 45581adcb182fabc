package identity

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
)

// makersBehind returns the workloads that may make the cluster whose address a Kubernetes data source reads:
//
//	data "kubernetes_secret_v1" "kubeconfig" {
//	  metadata { name = "vc-tenant" }
//	  depends_on = [helm_release.vcluster]
//	}
func (l *Linker) makersBehind(data eval.Object) []Source {
	if data.Config() == nil || l.catalog.Provider(l.providers.Source(data).Type) == nil {
		return nil
	}
	var makers []Source
	queue := slices.Concat(data.Scope.Nodes(data.Config().Body(), data.Config().ForEach), data.WaitsFor())
	seen := map[eval.Node]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if seen[node] {
			continue
		}
		seen[node] = true
		o, isResource := node.Object()
		switch {
		case !isResource || o.Addr.Mode != addr.Managed || l.catalog.PassesThrough(o.Addr):
			queue = append(queue, node.Dependencies()...)
		case l.catalog.ClusterMakers.Match(o.Addr.Type) && l.isThere(o):
			makers = append(makers, Source{Origin: eval.Origin{Kind: eval.Resource, Object: o, Value: cty.DynamicVal}})
		}
	}
	return through(data, makers, anySource)
}

func (l *Linker) isThere(o eval.Object) bool {
	if l.options.CertainOnly {
		return o.Configured() == eval.Present
	}
	return o.Configured() != eval.Absent
}
