package source

import (
	"errors"
	"io/fs"
	"path"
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

// redirectToDownload handles a missing folder that terraform get would make for another call:
//
//	source = "./.terraform/modules/eks/modules/karpenter"
//
// The call is given that one's remote source, so that it can be fetched or described like any other.
func (l *loader) redirectToDownload(from string, call *model.Call) {
	inner, isInside := tree.Within(path.Join(l.root, path.Dir(manifestPath)), localPath(from, call.Source))
	name, subfolder, _ := strings.Cut(inner, "/")
	other := l.rootCalls[name]
	if !call.Local() || !isInside || other == nil || other.Local() || other.Source == "" {
		return
	}
	call.Source = InPackage(other.Source, subfolder)
	call.Version = other.Version
}

// SplitSource takes a source apart, as in PACKAGE//SUBFOLDER?QUERY.
func SplitSource(written string) (pack, subfolder, query string) {
	address, query, _ := strings.Cut(written, "?")
	rest := address
	if _, afterScheme, hasScheme := strings.Cut(address, "://"); hasScheme {
		rest = strings.TrimPrefix(afterScheme, "/")
	}
	before, subfolder, _ := strings.Cut(rest, "//")
	return address[:len(address)-len(rest)+len(before)], subfolder, query
}

// InPackage returns the source of a folder in the same package as another source.
func InPackage(written, subfolder string) string {
	address, _, query := SplitSource(written)
	if subfolder != "" {
		address += "//" + subfolder
	}
	return strings.TrimSuffix(address+"?"+query, "?")
}

// OpenFetched returns the tree and the folder that hold the whole package of a fetched module.
func OpenFetched(outside string) (*tree.Tree, string, error) {
	checkout, root, err := tree.OpenDir(outside)
	if err != nil {
		return nil, "", err
	}
	return checkout.Tree, path.Join(root, path.Dir(manifestPath), FetchedCall), nil
}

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
		fetched: l.fetched,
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
	if _, isListed := listed[FetchedCall]; isListed {
		err = inner.follow(root, call, calls, call.Position)
	} else {
		// The program writes no manifest if it objects to the call, which has no arguments.
		_, subfolder, _ := SplitSource(call.Source)
		err = inner.followInto(path.Join(root, path.Dir(manifestPath), FetchedCall, subfolder), call, calls, call.Position)
	}
	if errors.Is(err, ErrNoFiles) || errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	l.sawTofu = l.sawTofu || inner.sawTofu
	return err
}
