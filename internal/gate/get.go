package gate

import (
	"context"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// inspectFetching returns each reading of the source, once the modules that its verdict
// hangs on have been fetched. One module can show that the verdict hangs on the next.
func (g *Gate) inspectFetching(ctx context.Context, subject Subject) ([]inspection, error) {
	fetched := map[source.Remote]string{}
	tried := map[source.Remote]bool{}
	var notices []string
	for {
		readings, err := g.inspectSource(ctx, subject, fetched)
		if err != nil || g.Downloads == nil {
			return readings, err
		}
		last := &readings[len(readings)-1]
		wanted, err := wantedModules(ctx, readings)
		if err != nil {
			return nil, err
		}
		before := len(fetched)
		for _, module := range wanted {
			if tried[module.Remote] {
				continue
			}
			tried[module.Remote] = true
			dir, err := g.Downloads.Get(ctx, module.Remote, last.openTofu)
			if err != nil {
				notices = append(notices, text.Span(module.address)+" could not be fetched: "+text.Cause(err))
				continue
			}
			fetched[module.Remote] = dir
		}
		if len(fetched) == before {
			last.notices = append(last.notices, notices...)
			return readings, context.Cause(ctx)
		}
	}
}

// fetchForUnits is nil unless the user allows modules to be fetched.
func (g *Gate) fetchForUnits(ctx context.Context) terragrunt.Fetch {
	if g.Downloads == nil {
		return nil
	}
	return func(module source.Remote) (*tree.Tree, string, error) {
		outside, err := g.Downloads.Get(ctx, module, false)
		if err != nil {
			return nil, "", err
		}
		return source.OpenFetched(outside)
	}
}

type wantedModule struct {
	source.Remote
	address string
}

// wantedModules lists the remote modules that an untraced-connection finding is about.
func wantedModules(ctx context.Context, readings []inspection) ([]wantedModule, error) {
	var wanted []wantedModule
	for _, in := range readings {
		findings, err := rules.Evaluate(ctx, in.facts)
		if err != nil {
			return nil, err
		}
		for _, module := range in.facts.UnseenModules {
			isAbout := func(f finding.Finding) bool {
				// The one warning for a root stands for every module that could inherit the provider.
				standsForModule := f.Advisory && len(module.Inherits) > 0
				return f.Rule == rules.Untraced && (f.Address == module.Address || standsForModule)
			}
			call := callAt(in.root.Module, addr.Module(module.Address))
			canFetch := !module.Local && call.Source != "" && call.Version != catalog.UnknownVersion
			if canFetch && slices.ContainsFunc(findings, isAbout) {
				wanted = append(wanted, wantedModule{source.RemoteOf(call), module.Address})
			}
		}
	}
	return wanted, nil
}

func callAt(module *model.Module, address addr.Module) *model.Call {
	var call *model.Call
	for _, name := range address.Calls() {
		call = module.Calls[name]
		module = call.Module
	}
	return call
}
