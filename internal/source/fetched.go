package source

import (
	"strings"

	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/tree"
)

// Remote names a module that must be downloaded.
type Remote struct{ Source, Version string }

// RemoteOf returns what a call asks for.
func RemoteOf(call *model.Call) Remote { return Remote{Source: call.Source, Version: call.Version} }

// FetchedCall is the name under which a root module outside the checkout calls a fetched module.
const FetchedCall = "fetched"

// followFetched reads a call's module from the downloads of such a root module.
func (l *loader) followFetched(outside string, call *model.Call, calls []string) error {
	checkout, root, err := tree.OpenDir(outside)
	if err != nil {
		return failure(call.Position, err)
	}
	inner := &loader{
		folders: l.In(checkout.Tree).folders(l.ctx, l.openTofu),
		root:    root,
		origins: l.origins,
		modules: map[string]*model.Module{},
		sizes:   l.sizes,
	}
	// Its manifest lists the module's own calls under the other root's name for it.
	inner.readManifest()
	listed := inner.downloads
	inner.downloads = map[string]download{}
	for key, entry := range listed {
		if rest, ok := strings.CutPrefix(key, FetchedCall); ok {
			inner.downloads[strings.Join(calls, ".")+rest] = entry
		}
	}
	err = inner.follow(root, call, calls, call.Position)
	l.sawTofu = l.sawTofu || inner.sawTofu
	return err
}
