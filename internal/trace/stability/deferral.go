package stability

import (
	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
)

// Deferral is a lookup that Terraform does not read while a change to
// something else is pending.
type Deferral struct {
	Lookup   string           `json:"lookup"`
	Position finding.Position `json:"position"`
	// WaitsFor is a managed resource, or a module that holds some.
	WaitsFor string `json:"waits_for"`
}

func (r *Risks) addDeferrals(known *catalog.Catalog, endpointOrigins []eval.Origin) {
	for _, origin := range endpointOrigins {
		o := origin.Object
		if origin.Kind != eval.Resource || o.Addr.Mode != addr.Data || known.Lookup(o.Addr) == nil {
			continue
		}
		if origin.Loose && !known.IsAddress(origin.Attribute) {
			continue
		}
		if awaited := awaitedBy(o, map[eval.Object]bool{}); awaited != "" {
			r.Deferred = addOnce(r.Deferred, Deferral{o.Address().String(), o.Position(), awaited})
		}
	}
}

// awaitedBy names something managed that a data source waits for, or nothing.
//
// Terraform defers the read for what depends_on names, and for a resource that
// the block refers to directly. Through a local or a module it defers it only for
// an unknown value: an attribute that the provider computes, or another deferred read.
func awaitedBy(data eval.Object, seen map[eval.Object]bool) string {
	config := data.Config()
	if config == nil || seen[data] {
		return ""
	}
	seen[data] = true
	for _, node := range data.WaitsFor() {
		if name := managedIn(node); name != "" {
			return name
		}
	}
	for _, node := range data.Scope.Nodes(config.Body(), config.Count, config.ForEach) {
		if o, isResource := node.Object(); isResource && o.Addr.Mode == addr.Managed {
			return o.Address().String()
		}
	}
	for _, origin := range data.Argument(nil) {
		if origin.IsManaged() && isComputed(origin) {
			return origin.Object.Address().String()
		}
		if origin.Kind != eval.Resource || origin.Object.Addr.Mode != addr.Data {
			continue
		}
		if name := awaitedBy(origin.Object, seen); name != "" {
			return name
		}
	}
	return ""
}

func isComputed(origin eval.Origin) bool {
	attribute, _ := origin.Attribute.Head()
	config := origin.Object.Config()
	return config != nil && config.Body()[string(attribute)] == nil
}

// managedIn names the managed resource that a vertex is, or its module if that may hold one.
func managedIn(node eval.Node) string {
	if o, isResource := node.Object(); isResource && o.Addr.Mode == addr.Managed && o.Configured() != eval.Absent {
		return o.Address().String()
	}
	if scope, isModule := node.Module(); isModule && scope.Presence() != eval.Absent && mayManage(scope.Module) {
		return string(scope.Path)
	}
	return ""
}

func mayManage(module *model.Module) bool {
	if module.Basis < model.FromPlan {
		return true
	}
	for address := range module.Resources {
		if address.Mode == addr.Managed {
			return true
		}
	}
	for _, call := range module.Calls {
		if mayManage(call.Module) {
			return true
		}
	}
	return false
}
