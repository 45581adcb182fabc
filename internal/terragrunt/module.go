package terragrunt

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// moduleSource is a source, taken apart.
type moduleSource struct {
	// position is a place in the checkout. It is zero if no source is set.
	position finding.Position
	isKnown  bool
	// mayBeAnyFolder is set if not even enough of it is known to tell that it is remote.
	mayBeAnyFolder bool
	// address is the source without its query, and subfolder what follows // in it.
	address, subfolder string
	query              url.Values
	// remote spells it as a module block would.
	remote source.Remote
}

func (s moduleSource) isSet() bool { return s.position.File != "" }

func parseSource(written string, isKnown bool, version string) moduleSource {
	s := moduleSource{isKnown: isKnown}
	if !isKnown {
		return s
	}
	var query string
	s.address, _, _ = strings.Cut(written, "?")
	_, s.subfolder, query = source.SplitSource(written)
	s.query, _ = url.ParseQuery(query)
	s.remote = source.Remote{Source: written}
	if version != "" {
		s.query.Set("version", version)
	}
	if inRegistry, ok := strings.CutPrefix(s.address, "tfr://"); ok {
		s.remote = source.Remote{Source: strings.TrimPrefix(inRegistry, "/"), Version: s.query.Get("version")}
	}
	return s
}

func isAddress(source string) bool {
	return strings.Contains(source, "::") || strings.Contains(source, "://")
}

// localFolder returns the folder that a source names from another, or why there is none.
func (r *reading) localFolder(from string, s moduleSource) (string, model.UnreadCause) {
	address := strings.ReplaceAll(strings.TrimPrefix(s.address, "file://"), `\`, "/")
	switch {
	case !s.isKnown:
		return "", model.SourceUnknown
	case isAddress(address):
		return "", model.SourceRemote
	}
	// With update_source_with_cas, a template's source is written from the template's own place.
	for _, start := range []string{from, r.original(from)} {
		if name, ok := r.pathFrom(start, address); ok {
			if dir, err := r.files.Dir(name); err == nil {
				return dir, ""
			}
		}
	}
	if strings.HasPrefix(address, ".") || filepath.IsAbs(address) {
		return "", model.SourceAbsent
	}
	return "", model.SourceRemote
}

// placeModule finds the files of terraform.source, and puts the unit's own over them.
func (r *reading) placeModule(a *Assembly, c config, when *eval.Case) {
	a.source = moduleSource{isKnown: true}
	if !c.source.Value().IsNull() {
		written, isKnown := when.Text(c.source)
		version, _ := c.version.Text()
		a.source = parseSource(written, isKnown, version)
		a.source.position = r.place(c.source)
		a.source.mayBeAnyFolder = !isKnown && !isAddress(argumentOf(c.source).text)
		if cause := r.findModule(a, a.source); cause != "" {
			position := r.position(a.source.position.File, a.source.position.Line)
			a.lacks(model.Unread{Kind: model.UnreadModule, Position: position, Cause: cause, Source: a.source.remote.Source})
		}
	}
	if a.Dir != r.unit {
		a.overlay.Mounts = append(a.overlay.Mounts, tree.Mount{From: r.unit, To: "."})
	}
	a.ownCode = configFilesIn(r.files, r.unit)
	for _, name := range a.ownCode {
		a.owns(r.position(path.Join(r.unit, name), 0))
	}
	if patterns := compile(c.excludeFromCopy); len(patterns) > 0 {
		r.exclude(a, patterns, ".")
	}
	r.mountDownloads(a)
}

func (a *Assembly) owns(position finding.Position) {
	a.Options.Wrapper.OwnFiles[position.File] = true
}

// findModule looks in the checkout, then in Terragrunt's cache, and then fetches if it may.
func (r *reading) findModule(a *Assembly, s moduleSource) model.UnreadCause {
	dir, cause := r.localFolder(r.unit, s)
	switch {
	case cause == "" && dir != r.unit && len(configFilesIn(r.files, dir)) == 0:
		// An empty folder is what git leaves for a submodule that is not checked out.
		return model.SourceEmpty
	case cause == "":
		a.Module = r.original(dir)
		a.Dir = dir
		return ""
	case cause == model.SourceAbsent:
		return cause
	case r.useWorkingCopy(a, s):
		return ""
	case cause == model.SourceUnknown:
		return r.findDefaultModule(a)
	}
	if fetched, top, ok := r.fetchSource(s); ok {
		copied := path.Join(r.unit, CacheFolder, "fetched")
		if len(configFilesIn(fetched, path.Join(top, s.subfolder))) == 0 {
			return model.SourceEmpty
		}
		r.mount(fetched, top, copied)
		a.Dir = path.Join(copied, s.subfolder)
		return ""
	}
	position := r.position(a.source.position.File, a.source.position.Line)
	a.Options.Remote = &source.RemoteModule{Remote: s.remote, Position: position}
	return cause
}

func (r *reading) fetchSource(s moduleSource) (fetched *tree.Tree, top string, ok bool) {
	if r.fetch == nil {
		return nil, "", false
	}
	fetched, top, err := r.fetch(s.remote)
	if err != nil {
		r.notices = append(r.notices, "The source of this unit could not be fetched: "+text.Cause(err))
	}
	return fetched, top, err == nil
}

// findDefaultModule takes the source that a runner would which has only the repository's files.
// If the user lets modules be fetched, that runner also has none of get_env's variables.
func (r *reading) findDefaultModule(a *Assembly) model.UnreadCause {
	for _, assumed := range []runner{withoutFiles, withoutVariables} {
		plain := r.newReading(r.unit, r.fetch)
		plain.runner = assumed
		c, _ := plain.loadUnit()
		written, _ := c.source.Text()
		switch {
		case written == "":
			continue
		case assumed == withoutFiles:
			a.Notices = append(a.Notices, "The source of this unit was worked out without the optional files "+
				"that the repository lacks.")
		case r.fetch == nil:
			return model.SourceFromEnvironment
		default:
			a.Notices = append(a.Notices, "The source of this unit hangs on `get_env`, and was taken at the default.")
		}
		version, _ := c.version.Text()
		return r.findModule(a, parseSource(written, true, version))
	}
	return model.SourceUnknown
}

// compile reads the patterns of exclude_from_copy. One that is not known leaves nothing out.
func compile(written []*eval.Term) (patterns []func(string) bool) {
	for _, term := range written {
		text, isKnown := term.Text()
		// In a path, ** also stands for no folder at all.
		for _, form := range []string{text, strings.ReplaceAll(text, "**/", "")} {
			if pattern, err := glob.Compile(path.Clean(form), '/'); isKnown && err == nil {
				patterns = append(patterns, pattern.Match)
			}
		}
	}
	return patterns
}

// exclude leaves files out of a folder of the root module and of those below it. Patterns start
// from the unit for its own files, and from what comes before // for a local module's.
func (r *reading) exclude(a *Assembly, patterns []func(string) bool, inner string) {
	const deepest = 3
	isCopied := func(name string) bool {
		for ; name != "." && name != "/"; name = path.Dir(name) {
			if slices.ContainsFunc(patterns, func(matches func(string) bool) bool { return matches(name) }) {
				return false
			}
		}
		return true
	}
	entries, _ := r.assembled(a).List(path.Join(a.Dir, inner))
	for _, entry := range entries {
		name := path.Join(inner, entry.Name)
		isOwn := r.files.Has(path.Join(r.unit, name))
		inModule := path.Join(a.Dir, name)
		isFromModule := a.Dir != r.unit && r.files.Has(inModule)
		switch {
		case entry.Type.IsDir():
			if !strings.HasPrefix(entry.Name, ".") && strings.Count(name, "/") < deepest {
				r.exclude(a, patterns, name)
			}
		case isOwn && isCopied(name):
		case !isFromModule || (a.Module != "" && !isCopied(path.Join(a.source.subfolder, name))):
			a.overlay.Files[name] = nil
		case isOwn:
			a.overlay.Files[name], _ = r.files.ReadFile(inModule)
		}
	}
}
