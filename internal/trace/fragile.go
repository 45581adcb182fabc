package trace

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// findFragileInputs notes the tokens that expire and the inputs that the plan
// leaves unknown.
func (t *tracer) findFragileInputs(c *connection) {
	for _, a := range c.arguments {
		for _, origin := range a.origins {
			if origin.Kind != eval.Resource {
				continue
			}
			source := origin.Object.Address().String()
			if a.role == catalog.Token && t.Catalog.ShortLived.Has(origin.Object.Addr) && !slices.Contains(c.ShortLived, source) {
				c.ShortLived = append(c.ShortLived, source)
			}
			evaluated := a.exact && cty.TupleVal(a.values).IsWhollyKnown()
			if !evaluated && t.isUnknown(origin) && !slices.ContainsFunc(c.Unknown, func(u Unknown) bool { return u.Source == source }) {
				c.Unknown = append(c.Unknown, Unknown{Source: source, Causes: t.causes(c, origin.Object)})
			}
		}
	}
}

func (t *tracer) isUnknown(origin eval.Origin) bool {
	o := origin.Object
	if !t.isEndpoint(origin) && t.Catalog.Cluster(o.Addr) == nil && t.Catalog.Lookup(o.Addr) == nil && !t.Catalog.ShortLived.Has(o.Addr) {
		// It may only sit beside the argument, as another output of the same module.
		return false
	}
	return slices.ContainsFunc(o.Instances(), func(i *model.Instance) bool { return t.eval.Unknown(i, origin.Attribute) })
}

// causes names up to three pending changes that make a resource unknown: its
// own, or those nearest to a data source that waits for them.
func (t *tracer) causes(c *connection, source eval.Object) []string {
	const most = 3
	var causes []string
	for _, linked := range c.clusters {
		if source.Addr.Mode != addr.Managed && linked.instance != nil && linked.instance.Action.Pending() {
			causes = append(causes, linked.address)
		}
	}
	queue := []eval.Node{source.Node()}
	seen := map[eval.Node]bool{queue[0]: true}
	for ; len(queue) > 0 && len(causes) < most; queue = queue[1:] {
		if o, ok := queue[0].Object(); ok && o.Addr.Mode == addr.Managed {
			instances := o.Instances()
			if i := slices.IndexFunc(instances, func(i *model.Instance) bool { return i.Action.Pending() }); i >= 0 &&
				!slices.Contains(causes, instances[i].Addr.String()) {
				causes = append(causes, instances[i].Addr.String())
			}
			continue
		}
		for _, next := range queue[0].Dependencies() {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return causes[:min(len(causes), most)]
}

func (t *tracer) instancesOf(o eval.Object) []*model.Instance {
	if t.root.Plan == nil {
		return nil
	}
	return t.root.Plan.Resources[o.Address()]
}
