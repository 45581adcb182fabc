package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/tree"
)

// writeLockFiles gives each root the entries that init would leave it.
func (w *writer) writeLockFiles() error {
	name := path.Join(w.Old, ".terraform.lock.hcl")
	if !w.repo.Exists(name) {
		return nil
	}
	if w.repo.Private(name) {
		return w.copyOrMove(name, w.inNew(name), false)
	}
	content, err := w.repo.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := hcledit.Parse(name, content)
	if err != nil {
		return err
	}
	for _, side := range sides {
		target := path.Join(w.rootOf(side), path.Base(name))
		providers := w.providersOf(half{w.Root, side})
		editor := file.Edit()
		editor.Filter(nil, func(item hclsyntax.Node) bool {
			block, ok := item.(*hclsyntax.Block)
			return !ok || providers.needs(path.Base(strings.Join(block.Labels, "")))
		})
		if editor.Changed() || target != name {
			w.Changes.Write(target, editor.Bytes())
		}
	}
	return nil
}

// writeDotFiles copies the files that choose a version of Terraform, and has git
// ignore and filter in the new root what it ignores and filters in the old one.
func (w *writer) writeDotFiles() error {
	for _, base := range []string{".gitignore", ".terraform-version", ".opentofu-version", ".tool-versions"} {
		name := path.Join(w.Old, base)
		if !w.repo.Exists(name) || tree.Holds(w.Old, w.New) {
			continue
		}
		if err := w.copyOrMove(name, w.inNew(name), false); err != nil {
			return err
		}
	}
	return nil
}

// protectCopies keeps each file that migrate copies from being committed in clear, and has
// git ignore no file of the patch.
func (p *patcher) protectCopies() error {
	targets := slices.Sorted(maps.Keys(p.Copies))
	var resolved []string
	for _, to := range targets {
		name, _, _ := p.repo.Resolve(p.Copies[to].From)
		resolved = append(resolved, cmp.Or(name, p.Copies[to].From))
	}
	attributes, err := p.repo.Attributes(p.ctx, resolved)
	if err != nil {
		return err
	}
	secrets := gitLines{}
	for i, to := range targets {
		dir, pattern := p.patternFor(to)
		isFiltered := attributes[resolved[i]].HasFilter()
		if isFiltered {
			secrets.add(dir, ".gitattributes", attributesLine(pattern, attributes[resolved[i]]))
		}
		isCommitted := isFiltered && !p.repo.Ignored(p.Copies[to].From)
		if !isCommitted && !p.repo.WouldIgnore(p.ctx, to) {
			secrets.add(dir, ".gitignore", pattern)
		}
	}
	const state = "terraform.tfstate"
	for _, w := range p.writers {
		copied := p.Changes[path.Join(w.New, ".gitignore")]
		if copied != nil && bytes.Contains(copied.Content, []byte(".tfstate")) {
			continue
		}
		if p.repo.WouldIgnore(p.ctx, path.Join(w.Old, state)) && !p.repo.WouldIgnore(p.ctx, path.Join(w.New, state)) {
			secrets.add(w.New, ".gitignore", "/"+state+"*")
		}
	}
	committed := p.exceptions()
	p.appendLines(secrets, "These may hold secrets.")
	p.appendLines(committed, "These are committed, as in the cluster's root.")
	return nil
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
