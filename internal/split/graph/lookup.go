package graph

import (
	"fmt"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/tree"
)

// expiringReferences finds, in one file, where a provider may take a token from a
// cluster's own resource. Only a refresh of the old root would renew it in an output.
func (all graphs) expiringReferences() (found []*Reference) {
	for n := range all.nodes() {
		canFeedProvider := n.Kind == Provider || n.Kind == Local || (n.Kind == Output && n.Module.Call != nil)
		for _, r := range n.References {
			isInSameFile := len(found) == 0 || (found[0].File == r.File && found[0].From.Module == n.Module)
			if canFeedProvider && n.Module.Local && r.isExpiring() && isInSameFile {
				found = append(found, r)
			}
		}
	}
	return found
}

func (r *Reference) isExpiring() bool {
	isOneResource := r.Target != nil && r.Target.Kind == Managed && !r.Target.Repeats()
	return isOneResource && len(r.Path) > 0 && catalog.BuiltinMigration().IsToken(lookupOf(r.Target), r.Attribute())
}

// lookupOf names the data source that reads a cluster afresh.
func lookupOf(cluster *Node) addr.Resource {
	return addr.Resource{Mode: addr.Data, Type: cluster.Resource.Type, Name: cluster.Label() + "_current"}
}

// replaceWithLookups points the references at a data source, which the new root can have a copy of:
//
//	before: token = digitalocean_kubernetes_cluster.main.kube_config[0].token
//	after:  token = data.digitalocean_kubernetes_cluster.main_current.kube_config[0].token
func replaceWithLookups(references []*Reference, rewritten tree.Changes) {
	module := references[0].From.Module
	editor := references[0].File.Edit()
	added := map[addr.Resource]bool{}
	for _, r := range references {
		lookup := lookupOf(r.Target)
		editor.Replace(r.SubjectRange, lookup.String())
		if added[lookup] || module.Node(lookup.String()) != nil {
			continue
		}
		added[lookup] = true
		provider := ""
		if attribute, file := r.Target.Argument("provider"); attribute != nil {
			provider = file.Text(attribute.Range()) + "\n"
		}
		block := fmt.Sprintf("data %q %q {\n%sname = %s.name\n}", lookup.Type, lookup.Name, provider, r.Target.Name)
		editor.Append("# The cluster's token expires, so each run reads a new one.\n" + block)
	}
	rewritten.Write(editor.Name, editor.Bytes())
}
