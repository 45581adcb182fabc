package trace

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/eval"
)

// reportUnseen lists the unread modules that could matter.
func (t *tracer) reportUnseen() {
	modules := map[string]*UnseenModule{}
	for _, scope := range t.unseen {
		if t.couldMatter(scope) {
			modules[string(scope.Path)] = &UnseenModule{Address: string(scope.Path), Position: scope.Call.Position}
		}
	}
	for _, address := range slices.Sorted(maps.Keys(modules)) {
		t.facts.UnseenModules = append(t.facts.UnseenModules, modules[address])
	}
}

// couldMatter holds for any module where the root talks to Kubernetes, and for
// a local one, which is part of the configuration. Any other needs a sign: its
// source suggests Kubernetes, or it is given something of a cluster here.
func (t *tracer) couldMatter(module *eval.Scope) bool {
	call := module.Call
	if t.connected || call.Local() || t.Catalog.ModuleHint.Match(call.Source) {
		return true
	}
	if len(t.clusters) == 0 {
		return false
	}
	env := module.CallEnv()
	given := slices.Concat(env.Origins(call.Body(), nil), env.Origins(call.DependsOn, nil))
	return slices.ContainsFunc(t.follow(given), func(l lead) bool { return l.cluster != nil })
}
