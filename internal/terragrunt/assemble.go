package terragrunt

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// moduleSource is terraform.source, taken apart.
type moduleSource struct {
	// position is a place in the tree.
	position finding.Position
	// isKnown is false if only a run could tell the source.
	isKnown bool
	// address is the source without its query, and subfolder what follows // in it.
	address, subfolder string
	query              url.Values
}

func parseSource(c config) moduleSource {
	written, isKnown := knownText(c.source)
	s := moduleSource{position: c.sourceAt, isKnown: isKnown || !isSet(c.source)}
	address, query, _ := strings.Cut(written, "?")
	s.address = address
	s.query, _ = url.ParseQuery(query)
	if version, ok := knownText(c.version); ok {
		s.query.Set("version", version)
	}
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = strings.TrimPrefix(rest, "/")
	}
	_, s.subfolder, _ = strings.Cut(address, "//")
	return s
}

// remote spells the source as a module block would, which is how the catalogue knows it.
func (s moduleSource) remote() (address, version string) {
	if inRegistry, ok := strings.CutPrefix(s.address, "tfr://"); ok {
		return strings.TrimPrefix(inRegistry, "/"), s.query.Get("version")
	}
	return s.address + "?ref=" + s.query.Get("ref"), ""
}

func (s moduleSource) isPlainlyLocal() bool {
	return strings.HasPrefix(s.address, ".") || filepath.IsAbs(s.address)
}

// assemble reads the unit's configuration and lays out its root module.
func (r *reading) assemble() (*Assembly, error) {
	configFile := r.configIn(r.unit)
	c, err := r.load(configFile, r.unit, false)
	if err != nil {
		return nil, err
	}
	a := &Assembly{
		Dir:       r.unit,
		HasSource: isSet(c.source),
		Options:   source.Options{Inputs: inputsOf(c.inputs)},
		overlay:   tree.Overlay{Files: map[string][]byte{}},
		generated: map[string]generated{},
		source:    parseSource(c),
	}
	r.placeModule(a)
	a.overlay.Dir = a.Dir
	if a.Dir != r.unit {
		a.overlay.Mounts = append(a.overlay.Mounts, tree.Mount{From: r.unit, To: "."})
	}
	r.generate(a, c.generate)
	for _, block := range c.extraArguments {
		r.addExtraArguments(a, attributes(block.body))
	}
	r.mountDownloads(a)
	a.overlay.Files[declarationsFile] = []byte(declarations)
	a.Tree = r.checkout.With(a.overlay)
	if len(r.gaps) == 0 && len(configFilesIn(a.Tree, a.Dir)) == 0 {
		a.Notice = "This unit has no Terraform files, so there was nothing to check."
	}
	a.Tree = a.Tree.WithOrigin(r.origin(a, r.unit, a.Tree, a.Dir))
	a.Gaps = r.gaps

	if err := r.evaluator.Err(); err != nil {
		return nil, source.ErrorAt(r.checkout.Position(configFile, 0), err)
	}
	return a, r.err
}

// placeModule finds the files of terraform.source: in the checkout, else in
// Terragrunt's cache.
func (r *reading) placeModule(a *Assembly) {
	if !a.HasSource {
		return
	}
	dir, isLocal := r.localModule(a.source)
	// An empty folder is what git leaves for a submodule that is not checked out.
	isEmpty := isLocal && dir != r.unit && len(configFilesIn(r.checkout.Tree, dir)) == 0
	if isLocal && !isEmpty {
		a.Module = dir
		a.Dir = dir
		return
	}
	gap := Gap{Kind: MissingModule, Position: a.source.position}
	switch {
	case !a.source.isKnown:
		gap.Cause = "the module of this Terragrunt unit was not read, since its source is known only in a run"
		gap.Fix = checkThePlan
	case isEmpty:
		gap.Cause = "the module of this Terragrunt unit was not read, since its folder has no Terraform files"
		gap.Fix = "Correct `source`, or if the module is in a git submodule, run `git submodule update --init`."
	case a.source.isPlainlyLocal():
		gap.Cause = "the module of this Terragrunt unit was not read, since its folder is not in the repository"
		gap.Fix = "Correct `source`, or scan a checkout that holds the module."
	default:
		if r.useDownloadedModule(a) {
			return
		}
		address, version := a.source.remote()
		position := r.checkout.Position(a.source.position.File, a.source.position.Line)
		a.Options.Remote = &source.RemoteModule{Source: address, Version: version, Position: position}
		gap.Cause = "the module of this Terragrunt unit was not read, since it is not downloaded"
		gap.Fix = "Run `terragrunt init -backend=false` in the unit before the scan, or check its plan with `plangate test`."
	}
	r.addGap(gap)
}

func (r *reading) localModule(s moduleSource) (string, bool) {
	address := strings.ReplaceAll(strings.TrimPrefix(s.address, "file://"), `\`, "/")
	if !s.isKnown || strings.Contains(address, "::") || strings.Contains(address, "://") {
		return "", false
	}
	name, ok := r.pathFrom(r.unit, address)
	if !ok {
		return "", false
	}
	dir, err := r.checkout.Dir(name)
	return dir, err == nil
}
