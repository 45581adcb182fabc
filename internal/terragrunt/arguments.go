package terragrunt

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
)

// addVariables adds the inputs, and what the extra_arguments blocks give a plan.
func (r *reading) addVariables(a *Assembly, c config) {
	inputs := c.inputs
	for _, b := range c.extraArguments {
		if !runsFor(b, "plan", "apply", "destroy") {
			continue
		}
		inputs = eval.Merged(inputs, r.addEnvironment(a, b.At("env_vars")), false)
		r.addArguments(a, b.At("arguments"))
		for _, kind := range []addr.Step{"required_var_files", "optional_var_files"} {
			for _, name := range a.elements(b.At(kind)) {
				r.addVarFile(a, argumentOf(name), kind == "optional_var_files")
			}
		}
	}
	if inputs != nil {
		a.Options.Wrapper.Inputs = inputs
	}
}

// runsFor reports whether a block's commands may have one of these.
func runsFor(b block, commands ...string) bool {
	written, isKnown := b.At("commands").Elements()
	return !isKnown || slices.ContainsFunc(written, func(command *eval.Term) bool {
		name, isKnown := command.Text()
		return !isKnown || slices.Contains(commands, name)
	})
}

// addEnvironment adds env_vars, and returns the inputs that they set.
func (r *reading) addEnvironment(a *Assembly, environment *eval.Term) *eval.Term {
	names, isComplete := environment.Keys()
	inputs := model.Object{}
	for _, name := range names {
		value := environment.At(addr.Step(name))
		if variable, isInput := strings.CutPrefix(name, "TF_VAR_"); isInput && value != nil {
			inputs[variable] = value
		} else if value != nil {
			a.Options.Wrapper.Environment[name] = value
		}
	}
	if !isComplete {
		return eval.Merged(r.term(unknown), r.term(inputs), false)
	}
	return r.term(inputs)
}

// argument is a word of a command line.
type argument struct {
	// text is the word up to its first unknown part.
	text string
	// rest is nil if that is all of it. Otherwise it has the origins of the remainder.
	rest *eval.Term
}

func argumentOf(word *eval.Term) argument {
	text, rest := word.Start()
	return argument{text, rest}
}

// elements returns those of a list of flags or files. A list that is not known could set any variable.
func (a *Assembly) elements(list *eval.Term) []*eval.Term {
	elements, isKnown := list.Elements()
	if !isKnown {
		a.addUnknownFlag()
	}
	return elements
}

// addArguments reads -var and -var-file, with the value after = or in the next argument.
// An argument that is unknown could be either.
func (r *reading) addArguments(a *Assembly, list *eval.Term) {
	for words := a.elements(list); len(words) > 0; words = words[1:] {
		value := argumentOf(words[0])
		flag, joined, isJoined := strings.Cut(value.text, "=")
		// Terraform takes one dash or two.
		flag = strings.TrimLeft(flag, "-")
		value.text = joined
		if value.rest != nil && !isJoined && slices.Contains([]string{"", "var", "var-"}, flag) {
			a.addUnknownFlag()
			continue
		}
		if flag != "var" && flag != "var-file" {
			continue
		}
		if !isJoined && len(words) > 1 {
			words = words[1:]
			value = argumentOf(words[0])
		}
		if flag == "var" {
			a.addVar(value)
		} else {
			r.addVarFile(a, value, false)
		}
	}
}

// addVar adds the NAME=VALUE of a -var argument.
func (a *Assembly) addVar(assignment argument) {
	name, _, isNamed := strings.Cut(assignment.text, "=")
	switch {
	case assignment.rest == nil:
		if values, err := source.Var(assignment.text); err == nil {
			a.Options.Values = append(a.Options.Values, values)
		}
	case isNamed:
		a.Options.Values = append(a.Options.Values, source.VarFrom(name, assignment.rest))
	default:
		a.addUnknownFlag()
	}
}

// addVarFile adds a tfvars file. One that cannot be seen could set any variable.
func (r *reading) addVarFile(a *Assembly, written argument, isOptional bool) {
	name, ok := r.pathFrom(a.Dir, written.text)
	if !ok || written.rest != nil {
		a.addUnknownFlag()
		return
	}
	r.noteRead(name)
	files := r.assembled(a)
	content, err := files.ReadFile(name)
	if err != nil {
		if !isOptional || files.Has(name) {
			a.addUnknownFlag()
		}
		return
	}
	values, err := source.ParseVarFile(r.position(name, 0).File, content)
	r.fail(err)
	a.Options.Values = append(a.Options.Values, values)
}

// addUnknownFlag allows for a -var or a -var-file that cannot be seen. It may replace
// any input, any value in the module's own tfvars files, and any flag before it.
func (a *Assembly) addUnknownFlag() {
	a.Options.Values = append(a.Options.Values, source.UnknownValues())
}
