package trace

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/identity"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// clusters describes those that the catalogue lists, and any other that a connection reaches.
func clusters(held *inventory.Inventory, connections []*connection, linker *identity.Linker) map[string]*Cluster {
	described := map[string]*Cluster{}
	for _, cluster := range held.Clusters {
		facts := describeCluster(cluster)
		if facts.Deleted {
			facts.Successor = successorOf(cluster, held, linker)
		}
		described[cluster.Address] = facts
	}
	for _, c := range connections {
		for _, link := range c.Links {
			if described[link.Cluster] == nil {
				described[link.Cluster] = describeCluster(link.Target)
			}
		}
	}
	return described
}

var replaceReasons = map[model.ReplaceReason]string{
	model.Forced:    "forced",
	model.Requested: "requested",
	model.Triggered: "triggered",
}

func describeCluster(cluster *inventory.Cluster) *Cluster {
	facts := &Cluster{Platform: "self-managed", Position: cluster.Object.Position(), Remains: true}
	if cluster.Platform != nil {
		facts.Platform = cluster.Platform.Name
		facts.Cloud = cluster.Platform.Hosting == catalog.Cloud
	}
	instance := cluster.Instance
	if instance == nil {
		return facts
	}
	facts.Remains = instance.Remains()
	facts.Deleted = instance.Action == model.Delete
	facts.Replaced = instance.Action == model.Replace
	facts.Held = instance.Held()
	facts.AuthMode = inventory.AuthModeIn(cluster.Platform, instance.Values())
	if instance.Action == model.Update && facts.IgnoresAuthMap {
		facts.LeavesAuthMap = !inventory.AuthModeIn(cluster.Platform, instance.Before).IgnoresAuthMap
	}
	if facts.Replaced {
		facts.Replacement = &Replacement{
			Reason:    replaceReasons[instance.Reason],
			Arguments: argumentsIn(instance.ReplacePaths),
		}
	}
	return facts
}

// argumentsIn spells out a plan's replace_paths, without their indexes.
func argumentsIn(replacePaths model.JSON) []string {
	var paths [][]json.RawMessage
	if json.Unmarshal(replacePaths, &paths) != nil {
		return nil
	}
	var arguments []string
	for _, path := range paths {
		var names []string
		for _, step := range path {
			var name string
			if json.Unmarshal(step, &name) == nil {
				names = append(names, name)
			}
		}
		arguments = append(arguments, strings.Join(names, "."))
	}
	slices.Sort(arguments)
	return slices.Compact(arguments)
}

// successorOf finds the cluster that the plan creates or imports under the name of one that it deletes.
func successorOf(deleted *inventory.Cluster, held *inventory.Inventory, linker *identity.Linker) *Successor {
	for _, other := range held.Clusters {
		isNew := other.Instance != nil && other.Instance.Remains() && !other.Instance.Held()
		if !isNew || !linker.Namesakes(deleted, other) {
			continue
		}
		successor := &Successor{Cluster: other.Address}
		if !other.Instance.Importing && other.Instance.Addr.Type == deleted.Instance.Addr.Type {
			successor.From, successor.To = move(deleted.Instance.Addr, other.Instance.Addr)
		}
		return successor
	}
	return nil
}

// move returns the addresses for a moved block. Where only a module was renamed, it
// moves that module, so that the cluster's node groups and roles stay too.
func move(old, renamed addr.Instance) (from, to string) {
	oldSteps := old.Module.Steps()
	newSteps := renamed.Module.Steps()
	if old.Resource != renamed.Resource || old.Key != renamed.Key || len(oldSteps) == 0 || len(oldSteps) != len(newSteps) {
		return old.String(), renamed.String()
	}
	depth := len(oldSteps)
	for depth > 1 && oldSteps[depth-1] == newSteps[depth-1] {
		depth--
	}
	return spellModule(oldSteps[:depth]), spellModule(newSteps[:depth])
}

func spellModule(steps []addr.CallStep) string {
	parts := make([]string, len(steps))
	for i, step := range steps {
		parts[i] = "module." + step.Call + string(step.Key)
	}
	return strings.Join(parts, ".")
}
