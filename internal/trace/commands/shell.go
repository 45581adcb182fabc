package commands

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

const (
	kubeconfigVariable = "KUBECONFIG"
	// maxScripts bounds how deep one script is given to another, as by bash -c.
	maxScripts = 8
	// maxNesting keeps the parser's recursion within the stack.
	maxNesting = 50_000
)

// shell reads a script from top to bottom, and notes what it does with the
// default kubeconfig. It runs nothing.
type shell struct {
	commands   *catalog.Commands
	kubeconfig catalog.KubeconfigSignals
	// ownKubeconfig is set while KUBECONFIG names another file than the default.
	ownKubeconfig bool
	scripts       int
	uses          []Use
}

func newShell(known *catalog.Catalog) *shell {
	return &shell{commands: catalog.BuiltinCommands(), kubeconfig: known.Kubeconfig}
}

func (s *shell) isOwnKubeconfig(path string) bool {
	return path != "" && !s.kubeconfig.Default.Match(path)
}

func (s *shell) runScript(script string) {
	if s.scripts == maxScripts {
		return
	}
	s.scripts++
	defer func() { s.scripts-- }()

	script = strings.ReplaceAll(script, "\r\n", "\n")
	if s.runParsed(script) {
		return
	}
	// PowerShell, or a script with parts that are not known, may still have lines that a shell can read.
	for line := range strings.Lines(script) {
		s.runParsed(line)
	}
}

func (s *shell) runParsed(script string) bool {
	if strings.Count(script, "(")+strings.Count(script, "{") > maxNesting {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	syntax.Walk(file, s.visit)
	return true
}

func (s *shell) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		s.redirect(node)
	case *syntax.DeclClause:
		s.assign(node.Args)
	case *syntax.CallExpr:
		before := s.ownKubeconfig
		s.assign(node.Assigns)
		if len(node.Args) == 0 {
			break
		}
		words := texts(node.Args)
		if s.setsVariable(words) {
			break
		}
		s.runCommand(words)
		// An assignment in front of a command holds for that command alone.
		s.ownKubeconfig = before
	}
	return true
}

func (s *shell) assign(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name != nil && assignment.Name.Value == kubeconfigVariable && assignment.Value != nil {
			s.ownKubeconfig = s.isOwnKubeconfig(text(assignment.Value))
		}
	}
}

// setsVariable handles unset, and the ways in which PowerShell and cmd set the variable.
func (s *shell) setsVariable(words []string) bool {
	line := strings.Join(words, "")
	for _, start := range []string{"$env:" + kubeconfigVariable + "=", "set" + kubeconfigVariable + "="} {
		if path, ok := strings.CutPrefix(line, start); ok {
			s.ownKubeconfig = s.isOwnKubeconfig(path)
			return true
		}
	}
	if words[0] == "unset" && slices.Contains(words, kubeconfigVariable) {
		s.ownKubeconfig = false
		return true
	}
	return false
}

// redirect notes a write to the default kubeconfig, and reads a here-document that is given to a shell.
func (s *shell) redirect(statement *syntax.Stmt) {
	for _, redirection := range statement.Redirs {
		switch redirection.Op {
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
			if s.kubeconfig.Default.Match(text(redirection.Word)) {
				s.uses = append(s.uses, fileWrite)
			}
		case syntax.Hdoc, syntax.DashHdoc:
			call, isCall := statement.Cmd.(*syntax.CallExpr)
			if isCall && redirection.Hdoc != nil && len(call.Args) > 0 && s.isShell(text(call.Args[0])) {
				s.runScript(text(redirection.Hdoc))
			}
		}
	}
}

func texts(words []*syntax.Word) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = text(word)
	}
	return all
}

// text removes a word's quotes. A variable stays as $NAME, and what a command substitutes is unreadable.
func text(word *syntax.Word) string { return joinParts(word.Parts) }

func joinParts(parts []syntax.WordPart) string {
	var joined strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			joined.WriteString(part.Value)
		case *syntax.SglQuoted:
			joined.WriteString(part.Value)
		case *syntax.DblQuoted:
			joined.WriteString(joinParts(part.Parts))
		case *syntax.ParamExp:
			if part.Param != nil {
				joined.WriteString("$" + part.Param.Value)
			}
		default:
			joined.WriteString(eval.Unreadable)
		}
	}
	return joined.String()
}
