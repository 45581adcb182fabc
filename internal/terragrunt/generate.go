package terragrunt

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// generated is a file that a generate block writes.
type generated struct {
	// start is where its contents are set, and lines holds where each line is written, if
	// that is known. Both give paths in the checkout.
	start finding.Position
	lines map[int]finding.Position
	// isExact is set when any run is sure to write the file just so.
	isExact bool
	// isVerbatim is set when it is the content of another file.
	isVerbatim bool
	block      block
	pieces     []eval.Piece
}

// generate adds the files of the generate blocks to the assembly.
func (r *reading) generate(a *Assembly, blocks []block, when *eval.Case) {
	for _, b := range blocks {
		name, isNamed := b.At("path").Text()
		name = path.Clean(name)
		exists := isNamed && r.assembled(a).Has(path.Join(a.Dir, name))
		disable := b.At("disable")
		ifExists, _ := b.At("if_exists").Text()
		ifDisabled, _ := b.At("if_disabled").Text()
		isDisabled := isTrue(disable)
		if isNamed && !disable.Value().IsKnown() {
			isDisabled = when.Disables(disable, exists)
		}
		switch {
		case isDisabled:
			if exists && ifDisabled == "remove" {
				a.overlay.Files[name] = nil
			}
		case !isNamed:
			r.lacksCode(a, model.Unread{Kind: model.UnreadCode, Position: r.shown(b.At("path"))})
		case !exists || ifExists != "skip":
			r.generateFile(a, name, b, when)
		}
	}
}

func (r *reading) generateFile(a *Assembly, name string, b block, when *eval.Case) {
	contents := b.At("contents")
	if contents == nil {
		return
	}
	pieces := when.Code(contents)
	known, isKnown := contents.Text()
	// An absolute path differs from one checkout to the next.
	mayVary := !b.At("disable").Value().IsKnown() || strings.Contains(known, r.absolute("."))
	file := generated{block: b, pieces: pieces, start: r.place(contents), lines: r.linesOf(pieces)}
	file.isExact = isKnown && !mayVary
	file.isVerbatim = len(pieces) == 1 && pieces[0].Range.Start == hcl.InitialPos
	a.generated[name] = file
	if b.isOwn {
		a.owns(r.shown(contents))
		for _, line := range file.lines {
			a.owns(r.position(line.File, 0))
		}
	}

	isTfvars := source.IsVarFile(name)
	if !source.IsConfigFile(name) && !isTfvars {
		// A file that is left out is unknown to file().
		a.overlay.Files[name] = nil
		if isKnown {
			a.overlay.Files[name] = append([]byte{}, known...)
		}
		return
	}
	code, gapsIn := a.withReferences(name, pieces)
	a.overlay.Files[name] = append([]byte{}, r.withLocalSources(a, path.Dir(name), code)...)
	for _, provider := range gapsIn {
		unread := model.Unread{Kind: model.UnreadCode, Position: r.shown(contents), Name: name, Provider: provider}
		if source.IsOverrideFile(name) || isTfvars {
			unread.Kind = model.UnreadOverride
		}
		r.lacksCode(a, unread)
	}
}

func (r *reading) lacksCode(a *Assembly, unread model.Unread) {
	a.lacks(unread)
	if unread.Kind == model.UnreadCode && unread.Provider == "" {
		a.Notices = append(a.Notices,
			"At "+text.Span(unread.Position.String())+", some generated code is known only in a run, or could not be read.")
	}
}

// linesOf finds, for each line of generated code, the line on which its first words are written.
func (r *reading) linesOf(pieces []eval.Piece) map[int]finding.Position {
	lines := map[int]finding.Position{}
	current := 1
	for _, piece := range pieces {
		segments := strings.Split(piece.Text, "\n")
		start := piece.Range.Start
		end := piece.Range.End
		// A ~} takes the line break after it out of the text, but not out of the range.
		if end.Line-start.Line >= len(segments) && segments[0] != "" {
			start.Line++
		}
		for i, segment := range segments {
			_, isFound := lines[current+i]
			if name := r.paths[piece.Range.Filename]; name != "" && !isFound && strings.TrimSpace(segment) != "" {
				lines[current+i] = finding.Position{File: name, Line: min(start.Line+i, end.Line)}
			}
		}
		current += len(segments) - 1
	}
	return lines
}

var moduleSourceArgument = regexp.MustCompile(`\bsource\s*=\s*"[^"]*`)

// withLocalSources makes a module call relative where it names a folder of the
// checkout by its absolute path, as one that starts with get_repo_root does.
func (r *reading) withLocalSources(a *Assembly, subfolder, contents string) string {
	if !strings.Contains(contents, r.absolute(".")) {
		return contents
	}
	return moduleSourceArgument.ReplaceAllStringFunc(contents, func(argument string) string {
		start, address, _ := strings.Cut(argument, `"`)
		dir, isInside := r.pathFrom(".", address)
		if !filepath.IsAbs(address) || !isInside {
			return argument
		}
		return start + `"./` + tree.Relative(path.Join(a.Dir, subfolder), dir)
	})
}
