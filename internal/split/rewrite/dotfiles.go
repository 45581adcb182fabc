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
	"github.com/plangate/plangate/internal/split/graph"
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
	for side, target := range map[graph.Side]string{graph.Old: name, graph.New: w.inNew(name)} {
		providers := w.providersOf(half{w.Root, side})
		editor := file.Edit()
		editor.Filter(nil, func(item hclsyntax.Node) bool {
			block, ok := item.(*hclsyntax.Block)
			return !ok || providers.needs(path.Base(strings.Join(block.Labels, "")))
		})
		if editor.Changed() || side == graph.New {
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
	return w.protectCopies()
}

// protectCopies keeps each file that migrate copies from being committed in clear.
func (w *writer) protectCopies() error {
	sources := slices.Sorted(maps.Keys(w.CopiedByScript))
	var resolved []string
	for _, from := range sources {
		name, _, _ := w.repo.Resolve(from)
		resolved = append(resolved, cmp.Or(name, from))
	}
	attributes, err := w.repo.Attributes(w.ctx, resolved)
	if err != nil {
		return err
	}
	// lines holds the lines to add, by the path of git's file.
	lines := map[string][]string{}
	for i, from := range sources {
		to := w.CopiedByScript[from]
		dir := w.New
		if !tree.Holds(dir, to) {
			dir = path.Dir(to)
		}
		pattern := "/" + globSpecial.ReplaceAllString(tree.Relative(dir, to), `\$0`)
		isFiltered := attributes[resolved[i]].HasFilter()
		if isFiltered {
			name := path.Join(dir, ".gitattributes")
			lines[name] = append(lines[name], attributesLine(pattern, attributes[resolved[i]]))
		}
		isCommitted := isFiltered && !w.repo.Ignored(from)
		if !isCommitted && !w.repo.WouldIgnore(w.ctx, to) {
			name := path.Join(dir, ".gitignore")
			lines[name] = append(lines[name], pattern)
		}
	}
	const state = "terraform.tfstate"
	if w.repo.WouldIgnore(w.ctx, path.Join(w.Old, state)) && !w.repo.WouldIgnore(w.ctx, path.Join(w.New, state)) {
		name := path.Join(w.New, ".gitignore")
		lines[name] = append(lines[name], "/"+state+"*")
	}
	for name, added := range lines {
		w.appendSecretPatterns(name, added)
	}
	return nil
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

func (w *writer) appendSecretPatterns(name string, lines []string) {
	content, _ := w.repo.After(w.Changes).ReadFile(name)
	if len(content) > 0 {
		content = slices.Concat(bytes.TrimRight(content, "\n"), []byte("\n\n"))
	}
	w.Changes.Write(name, fmt.Appendf(content, "# These may hold secrets.\n%s\n", strings.Join(lines, "\n")))
}

var globSpecial = regexp.MustCompile(`[*?\[\\]`)
