package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/tree"
)

// twin is a file that the patch does not hold, and that the new root will have as the old one does.
type twin struct {
	from, to string
	// isMadeByRun is false for a file that migrate copies.
	isMadeByRun bool
	// ending follows the path in git's pattern, to take in backups or all that a folder holds.
	ending string
}

const inFolder = "/**"

// sample turns one of the twin's paths into that of a file which the pattern takes in.
func (t twin) sample(name string) string {
	if t.ending == inFolder {
		return path.Join(name, "sample", "terraform.tfstate")
	}
	return name
}

// protectTwins has git ignore and filter in the new roots what it does in the old ones,
// and ignore no file of the patch.
func (p *patcher) protectTwins() error {
	var twins []twin
	for _, to := range slices.Sorted(maps.Keys(p.Copies)) {
		twins = append(twins, twin{from: p.Copies[to].From, to: to})
	}
	for _, w := range p.writers {
		twins = slices.Concat(twins, w.stateTwins(), w.writtenTwins())
	}
	var resolved []string
	for _, t := range twins {
		name, _, _ := p.repo.Resolve(t.from)
		resolved = append(resolved, t.sample(cmp.Or(name, t.from)))
	}
	attributes, err := p.repo.Attributes(p.ctx, resolved)
	if err != nil {
		return err
	}
	secrets := gitLines{}
	for i, t := range twins {
		dir, pattern := p.patternFor(t.to)
		isFiltered := attributes[resolved[i]].HasFilter()
		if isFiltered {
			secrets.add(dir, ".gitattributes", attributesLine(pattern+t.ending, attributes[resolved[i]]))
		}
		if p.mustIgnore(t, isFiltered) && !p.repo.WouldIgnore(p.ctx, t.sample(t.to)) {
			secrets.add(dir, ".gitignore", pattern+t.ending)
		}
	}
	committed := p.exceptions()
	p.appendLines(secrets, "These may hold secrets.")
	p.appendLines(committed, "These are committed, as in the cluster's root.")
	return nil
}

// mustIgnore is false for a twin whose original is committed, or that the copy of the old root's .gitignore covers.
func (p *patcher) mustIgnore(t twin, isFiltered bool) bool {
	if !t.isMadeByRun {
		return !isFiltered || p.repo.Ignored(t.from)
	}
	ignoredBy := p.repo.IgnoredBy(p.ctx, t.sample(t.from))
	return ignoredBy != "" && !slices.ContainsFunc(p.writers, func(w *writer) bool {
		isCopied := p.Changes[path.Join(w.New, ".gitignore")] != nil
		return isCopied && ignoredBy == path.Join(w.Old, ".gitignore") && t.to == w.inNew(t.from)
	})
}

// stateTwins lists the files in which Terraform keeps a local state, or a backend's credentials.
func (w *writer) stateTwins() []twin {
	var twins []twin
	add := func(old, changed, ending string) {
		t := twin{from: path.Join(w.Old, old), to: path.Join(w.New, cmp.Or(changed, old)), isMadeByRun: true, ending: ending}
		isInRepository := filepath.IsLocal(t.from) && filepath.IsLocal(t.to) && !path.IsAbs(old)
		if old != "" && isInRepository && !slices.Contains(twins, t) {
			twins = append(twins, t)
		}
	}
	add(".terraform", "", inFolder)
	if w.State.Backend != "local" {
		return twins
	}
	for _, e := range w.backend.environments {
		state := e.over(w.backend.relocation)
		add(state.old.constant("path"), state.changed.constant("path"), "*")
		add(state.old.constant("workspace_dir"), state.changed.constant("workspace_dir"), inFolder)
	}
	return twins
}

// writtenTwins lists the files that the new root's resources write, and that this checkout does not have.
func (w *writer) writtenTwins() (twins []twin) {
	for _, u := range w.uses {
		isWritten := catalog.BuiltinMigration().WritesFile(u.node.Resource) && u.role == stored
		name := path.Join(w.baseOf(u), u.pattern)
		isMissing := len(u.matches) == 0 && !strings.Contains(name, "*")
		if isWritten && isMissing && u.node.On(graph.New) && tree.Holds(w.Old, name) {
			twins = append(twins, twin{from: name, to: w.inNew(name), isMadeByRun: true})
		}
	}
	return twins
}

// exceptions returns the lines for the new var files and lock files that git would ignore. Many
// repositories ignore all such files, and commit some by force or by an exception that names the old root.
func (p *patcher) exceptions() gitLines {
	lines := gitLines{}
	for _, name := range slices.Sorted(maps.Keys(p.Changes)) {
		if p.Changes[name] == nil || !settingsEnding.MatchString(name) {
			continue
		}
		// The new root gets a copy of the old one's .gitignore, so its twin's place answers for that.
		isIgnored := slices.ContainsFunc(p.writers, func(w *writer) bool {
			inner, isInside := tree.Within(w.New, name)
			return isInside && p.repo.MatchesIgnore(p.ctx, path.Join(w.Old, inner), name)
		})
		if isIgnored {
			dir, pattern := p.patternFor(name)
			lines.add(dir, ".gitignore", "!"+pattern)
		}
	}
	return lines
}

var settingsEnding = regexp.MustCompile(`\.(tfvars|tfvars\.json|tfbackend|hcl|conf|config)$`)

// patternFor returns the pattern for one file, and the folder whose git files take it.
func (p *patcher) patternFor(name string) (dir, pattern string) {
	dir = path.Dir(name)
	for _, w := range p.writers {
		if tree.Holds(w.New, name) {
			dir = w.New
		}
	}
	return dir, "/" + globSpecial.ReplaceAllString(tree.Relative(dir, name), `\$0`)
}

// gitLines holds the lines to add, by the path of git's file.
type gitLines map[string][]string

func (l gitLines) add(dir, file, line string) {
	name := path.Join(dir, file)
	if !slices.Contains(l[name], line) {
		l[name] = append(l[name], line)
	}
}

func attributesLine(pattern string, attributes tree.Attributes) string {
	if strings.ContainsAny(pattern, " \t\"") {
		pattern = strconv.Quote(pattern)
	}
	words := []string{pattern}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		switch value := attributes[name]; value {
		case "set":
			words = append(words, name)
		case "unset":
			words = append(words, "-"+name)
		default:
			words = append(words, name+"="+value)
		}
	}
	return strings.Join(words, " ")
}

func (p *patcher) appendLines(lines gitLines, comment string) {
	for name, added := range lines {
		content, _ := p.repo.After(p.Changes).ReadFile(name)
		if len(content) > 0 {
			content = slices.Concat(bytes.TrimRight(content, "\n"), []byte("\n\n"))
		}
		p.Changes.Write(name, fmt.Appendf(content, "# %s\n%s\n", comment, strings.Join(added, "\n")))
	}
}

var globSpecial = regexp.MustCompile(`[*?\[\\]`)
