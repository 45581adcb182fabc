package atlantis

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Workflow is the steps of each command.
type Workflow struct {
	Plan        Stage `yaml:"plan"`
	PolicyCheck Stage `yaml:"policy_check"`
	Apply       Stage `yaml:"apply"`
}

// Stage is the steps of one command.
type Stage struct{ Steps []Step }

// Workflow returns a workflow, with Atlantis's own steps in each stage that it leaves out.
func (c *Config) Workflow(name string) Workflow {
	w := c.Workflows[name]
	w.Plan.defaultTo("init", "plan")
	w.PolicyCheck.defaultTo("show", "policy_check")
	w.Apply.defaultTo("apply")
	return w
}

func (s *Stage) defaultTo(names ...string) {
	if s.Steps != nil {
		return
	}
	for _, name := range names {
		s.Steps = append(s.Steps, Step{Name: name})
	}
}

// Index returns the place of the first step of that name, or -1.
func (s Stage) Index(name string) int {
	return slices.IndexFunc(s.Steps, func(step Step) bool { return step.Name == name })
}

// Step is one step, in any of the forms that Atlantis takes.
type Step struct {
	// Name is run, env, or that of one of Atlantis's own steps.
	Name string
	// Script is the shell command of a run, env or multienv step.
	Script    string
	ExtraArgs []string
	// IsHidden is set if the step's output is dropped.
	IsHidden bool
	Line     int
}

// UnmarshalYAML reads `apply`, `run: COMMAND` and `NAME: {options}`.
func (s *Step) UnmarshalYAML(node *yaml.Node) error {
	s.Line = node.Line
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&s.Name)
	}
	var named map[string]yaml.Node
	if err := node.Decode(&named); err != nil {
		return err
	}
	for name, value := range named {
		s.Name = name
		if value.Decode(&s.Script) == nil {
			continue
		}
		var options struct {
			Command   string
			Output    yaml.Node
			ExtraArgs []string `yaml:"extra_args"`
		}
		if err := value.Decode(&options); err != nil {
			return err
		}
		hides := func(option *yaml.Node) bool { return option.Value == "hide" }
		s.Script = options.Command
		s.ExtraArgs = options.ExtraArgs
		s.IsHidden = hides(&options.Output) || slices.ContainsFunc(options.Output.Content, hides)
	}
	return nil
}

// Command is a program's name, without its folder, and its arguments.
type Command []string

// Is reports whether the command starts with the words.
func (c Command) Is(words ...string) bool {
	return len(c) >= len(words) && slices.Equal(c[:len(words)], words)
}

// Values returns what is given for a flag under any of its names.
func (c Command) Values(names ...string) []string {
	var values []string
	for i, arg := range c {
		name, value, isJoined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, name):
		case isJoined:
			values = append(values, value)
		case i+1 < len(c):
			values = append(values, c[i+1])
		}
	}
	return values
}

// Commands returns what the step runs, with variables as they are written. For the
// policy_check step that is conftest, without the arguments that Atlantis adds.
func (s Step) Commands() []Command {
	if s.Name == "policy_check" {
		return commandsIn("conftest test "+strings.Join(s.ExtraArgs, " "), asWritten)
	}
	return commandsIn(s.Script, asWritten)
}

// IsGuard reports whether the step runs `plangate guard` first, and fails if that does.
func (s Step) IsGuard() bool {
	statements := parseScript(s.Script).Stmts
	if s.Name != "run" || len(statements) != 1 {
		return false
	}
	for first := statements[0]; !first.Negated && !first.Background; {
		switch command := first.Cmd.(type) {
		case *syntax.CallExpr:
			return commandOf(command, asWritten).Is("plangate", "guard")
		case *syntax.BinaryCmd:
			if command.Op != syntax.AndStmt {
				return false
			}
			first = command.X
		default:
			return false
		}
	}
	return false
}

func asWritten(variable string) string { return "$" + variable }

// parseScript gives no statements for a script that a shell would refuse.
func parseScript(script string) *syntax.File {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return &syntax.File{}
	}
	return file
}

func commandsIn(script string, variable func(string) string) []Command {
	var all []Command
	syntax.Walk(parseScript(script), func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			all = append(all, commandOf(call, variable))
		}
		return true
	})
	return all
}

func commandOf(call *syntax.CallExpr, variable func(string) string) Command {
	var command Command
	for _, word := range call.Args {
		// A word that needs a command's output stays empty.
		value, _ := expand.Literal(&expand.Config{Env: expand.FuncEnviron(variable)}, word)
		command = append(command, value)
	}
	if command.Is("exec") {
		command = command[1:]
	}
	if len(command) > 0 {
		command[0] = path.Base(command[0])
	}
	return command
}

// PolicyPaths returns the policies that a repository's checks may load. It reports
// false if some are downloaded, and so cannot be named.
func (c *Config) PolicyPaths(repo Repo) (paths []string, isComplete bool) {
	for _, set := range c.Policies.Sets {
		paths = append(paths, set.Path)
	}
	for _, name := range append(c.Alternatives(repo), repo.Workflow.Value) {
		for _, step := range c.Workflow(name).PolicyCheck.Steps {
			for _, command := range step.Commands() {
				if len(command.Values("-u", "--update", "-c", "--config-file")) > 0 {
					return nil, false
				}
				paths = append(paths, command.Values("-p", "--policy")...)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), true
}
