package rewrite

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

// pathUse is a relative path in a node. In
//
//	file("${path.module}/values/${var.name}.yaml")
//
// the anchor is path.module, the pattern is /values/*.yaml, and its fixed part is /values.
type pathUse struct {
	node *graph.Node
	file *hcledit.File
	// anchor is the path.module or path.root that the path starts with. Without one,
	// Terraform starts from the root module.
	anchor *hclsyntax.ScopeTraversalExpr
	// pattern is the rest of the path, with a * for each interpolation.
	pattern string
	// fixed is where the pattern's leading folders are written, if they are written plainly.
	fixed *hcl.Range
	role  role
	// isCertain is false for a string that merely looks like a path.
	isCertain bool
	// matches are the files that the pattern names or holds.
	matches []string
}

// role says what becomes of a path.
type role int

const (
	// passed is a path in a local, an input or the like, which could end up anywhere.
	passed role = iota
	// read is a path of which only the file's content matters.
	read
	// stored is a resource's argument. Any other spelling of it plans an update.
	stored
)

func (u *pathUse) cannotChange() error {
	return fmt.Errorf("%s: %s stores a relative path in its state, and another path would update it; "+
		"choose a --new-root from which the same path leads to the same place, such as one beside the old root",
		u.node.Position(), text.Span(u.node.Address()))
}

// isWildcard reports whether a pattern could name anything in its folder.
func isWildcard(pattern string) bool { return strings.Trim(pattern, "*/.") == "" }

// fixedPart returns the leading part of a pattern that names one file or folder.
func fixedPart(pattern string) string {
	before, _, isPattern := strings.Cut(pattern, "*")
	if isPattern {
		return strings.TrimSuffix(before[:strings.LastIndexByte(before, '/')+1], "/")
	}
	return before
}

// isFromModule reports whether the path starts with path.module.
func (u *pathUse) isFromModule() bool { return u.anchor != nil && anchorOf(u.anchor) == "module" }

func (w *writer) baseOf(u *pathUse) string {
	if u.isFromModule() {
		return u.node.Module.Dir
	}
	return w.Old
}

func (w *writer) findPathUses() error {
	for n := range w.Root.AllNodes() {
		for _, declaration := range n.Declarations {
			if n.Module.Local && n.Kind != graph.Call && n.Kind != graph.Backend {
				w.findPathsIn(n, declaration)
			}
		}
	}
	for _, file := range w.tfvars {
		for _, attribute := range hcledit.Attributes(file.Body) {
			if n := w.Root.Node("var." + attribute.Name); n != nil {
				w.findPathsIn(n, model.Declaration{File: file, Node: attribute})
			}
		}
	}
	slices.SortStableFunc(w.uses, func(a, b *pathUse) int { return strings.Compare(a.pattern, b.pattern) })
	return nil
}

// pathArguments hold a path even where it has no slash, as in chart = "web".
var pathArguments = []string{"chart", "config_path", "config_paths", "kubeconfig_path", "filename", "script"}

func (w *writer) findPathsIn(n *graph.Node, declaration model.Declaration) {
	graph.Walk(declaration.Node, func(syntax hclsyntax.Node, place graph.Place) {
		isProse := slices.Contains([]string{"description", "error_message"}, place.Argument())
		if isProse && !place.With(syntax).ReadsFile() {
			return
		}
		var found []*pathUse
		switch syntax := syntax.(type) {
		case *hclsyntax.TemplateExpr:
			isOnePath := isPathOfFunction(place.With(syntax)) || w.namesFilesWhole(n, declaration.File, syntax)
			found = pathsInTemplate(declaration.File, syntax, isOnePath)
		case *hclsyntax.ScopeTraversalExpr:
			if _, inTemplate := place[len(place)-1].(*hclsyntax.TemplateExpr); !inTemplate && anchorOf(syntax) != "" {
				found = []*pathUse{{anchor: syntax}}
			}
		}
		for _, u := range found {
			u.node = n
			u.file = declaration.File
			w.addPathUse(u, place.With(syntax))
		}
	})
}

// namesFilesWhole reports whether a string that could be a command is the path of files
// that exist, as "${path.module}/my charts/web" is.
func (w *writer) namesFilesWhole(n *graph.Node, file *hcledit.File, template *hclsyntax.TemplateExpr) bool {
	whole := pathsInTemplate(file, template, true)
	if len(whole) != 1 || !strings.ContainsAny(fixedPart(whole[0].pattern), wordBreaks) {
		return false
	}
	u := whole[0]
	u.node = n
	target := path.Join(w.baseOf(u), u.pattern)
	return fs.ValidPath(target) && len(w.filesMatching(target)) > 0
}

func (w *writer) addPathUse(u *pathUse, place graph.Place) {
	isCommand := place.InBlock("provisioner")
	switch {
	case place.ReadsFile() || isCommand || u.node.Kind == graph.Provider || u.node.Kind == graph.Data:
		u.role = read
	case u.node.Kind == graph.Managed:
		u.role = stored
	default:
		u.role = passed
	}
	isWholeArgument := slices.Contains(pathArguments, place.Argument()) && u.fixed != nil
	u.isCertain = u.anchor != nil || isWholeArgument || isPathOfFunction(place)
	if !u.isCertain && !looksLikePath(u.pattern) {
		return
	}
	pattern := u.pattern
	if call := filesetAround(place); call != nil && isWildcard(u.pattern) {
		pattern = path.Join(pattern, filesetPattern(call.Args[1]))
	}
	if target := path.Join(w.baseOf(u), pattern); !isWildcard(pattern) && fs.ValidPath(target) {
		u.matches = w.filesMatching(target)
	}
	if !u.isCertain && !strings.Contains(u.pattern, "/") {
		// A bare word such as "web.app" is a file's name only if there is such a file.
		u.matches = slices.DeleteFunc(u.matches, func(name string) bool { return path.Base(name) != u.pattern })
	}
	if u.isCertain || len(u.matches) > 0 || strings.HasPrefix(u.pattern, "../") {
		w.uses = append(w.uses, u)
	}
}

// isPathOfFunction reports whether the innermost syntax is the whole path of a function such as file.
func isPathOfFunction(place graph.Place) bool {
	return len(place) > 1 && place[len(place)-2:].ReadsFile()
}

var likelyPath = regexp.MustCompile(`^(\.\.?/)*[\w.-]*\w[\w. -]*(/|\.\w+$)|^\.\./`)

func looksLikePath(word string) bool { return likelyPath.MatchString(word) }

func filesetAround(place graph.Place) *hclsyntax.FunctionCallExpr {
	for _, outer := range slices.Backward(place) {
		if call, ok := outer.(*hclsyntax.FunctionCallExpr); ok && call.Name == "fileset" && len(call.Args) == 2 {
			return call
		}
	}
	return nil
}

var alternatives = regexp.MustCompile(`\{.*\}|\[.*\]|\?`)

// filesetPattern widens a pattern of fileset to one with only stars.
func filesetPattern(expr hclsyntax.Expression) string {
	return strings.ReplaceAll(alternatives.ReplaceAllString(patternOf(expr), "*"), "**/", "*")
}

// anchorOf returns module, root or cwd for a reference to that path, and else nothing.
func anchorOf(expr hclsyntax.Expression) string {
	if traversal, ok := expr.(*hclsyntax.ScopeTraversalExpr); ok {
		if ref := addr.ParseRef(traversal.Traversal); ref.Kind == addr.PathRef {
			return ref.Name
		}
	}
	return ""
}

// wordBreaks are the characters that end a word of a command.
const wordBreaks = " \t\r\n\"'=;|&<>(),"

var wordOrBreak = regexp.MustCompile("[^" + wordBreaks + "]+|[" + wordBreaks + "]+")

// pathsInTemplate returns each word of a string as a possible path, since a string may be a command.
// A string that is known to be one path is not divided.
func pathsInTemplate(file *hcledit.File, template *hclsyntax.TemplateExpr, isOnePath bool) (words []*pathUse) {
	var current *pathUse
	start := func(u *pathUse) {
		current = u
		words = append(words, u)
	}
	for _, part := range template.Parts {
		_, isLiteral := part.(*hclsyntax.LiteralValueExpr)
		switch {
		case anchorOf(part) != "":
			start(&pathUse{anchor: part.(*hclsyntax.ScopeTraversalExpr)})
		case !isLiteral && current == nil:
			// What starts with an interpolation could start anywhere.
			current = &pathUse{pattern: "*"}
		case !isLiteral:
			current.pattern += "*"
		case isOnePath:
			if current == nil {
				start(&pathUse{})
			}
			current.extend(file, part.Range(), hcledit.Constant(part))
		default:
			for _, word := range wordOrBreak.FindAllString(hcledit.Constant(part), -1) {
				if strings.ContainsAny(word, wordBreaks) {
					current = nil
					continue
				}
				if current == nil {
					start(&pathUse{})
				}
				current.extend(file, part.Range(), word)
			}
		}
	}
	return slices.DeleteFunc(words, func(u *pathUse) bool {
		isURLOrAbsolute := strings.Contains(u.pattern, ":") || strings.IndexAny(u.pattern, "/~$") == 0
		return u.anchor == nil && isURLOrAbsolute
	})
}

// extend adds a word of a literal to the pattern, and notes where the first one is written.
func (u *pathUse) extend(file *hcledit.File, literal hcl.Range, word string) {
	if u.pattern != "" {
		u.pattern += word
		return
	}
	u.pattern = word
	if offset := strings.Index(file.Text(literal), word); offset >= 0 {
		literal.Start.Byte += offset
		u.fixed = &literal
	}
}

// filesMatching lists the files that a pattern names, or that are in a folder which it names.
func (w *writer) filesMatching(pattern string) []string {
	dir := fixedPart(pattern)
	if tree.Holds(pattern, w.Old) {
		return nil
	}
	return slices.DeleteFunc(w.filesUnder(path.Clean(dir)), func(name string) bool {
		matches := text.Glob(pattern, name) || text.Glob(pattern+"/*", name)
		return !matches || source.IsConfigFile(name) || isState(name)
	})
}
