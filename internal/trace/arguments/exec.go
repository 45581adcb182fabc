package arguments

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

// Exec is what an exec block says.
type Exec struct {
	// RemovedAPI is set when it asks for a version of the API that providers no longer have.
	RemovedAPI bool
	// MayChooseIdentity is set when a flag picks a role or a profile, or the arguments cannot be read.
	MayChooseIdentity bool
	// Names holds the cluster names that the command is given.
	Names []string
	// Scope holds what tells that cluster from others of its name, such as a region.
	Scope map[string][]string
	// Variables names the root variables with no value that give such a name.
	Variables []string
}

func (r reader) exec() Exec {
	exec := Exec{Scope: map[string][]string{}}
	signals := r.Catalog.Exec
	for _, block := range r.provider.Arguments[catalog.Exec] {
		version := r.argument(catalog.Role{}, "", addr.ParsePath(r.provider.Within, block, signals.APIVersion))
		exec.RemovedAPI = exec.RemovedAPI || slices.ContainsFunc(eval.Texts(version.Values...), signals.RemovedAPI.Match)

		words := r.words(addr.ParsePath(r.provider.Within, block, signals.Arguments))
		exec.MayChooseIdentity = exec.MayChooseIdentity || r.mayChooseIdentity(block, words)
		for i := 1; i < len(words); i++ {
			exec.takeFlag(signals, words[i-1].text, words[i])
		}
	}
	return exec
}

func (r reader) mayChooseIdentity(block string, words []word) bool {
	signals := r.Catalog.Exec
	for i, w := range words {
		isFlagValue := i > 0 && strings.HasPrefix(words[i-1].text, "-")
		if signals.IdentityFlags.Match(w.text) || (w.text == "" && !isFlagValue) {
			return true
		}
	}
	list := r.env.Select(r.body, addr.ParsePath(r.provider.Within, block, signals.Arguments))
	return len(words) == 0 && !eval.AllKnown(list)
}

// word is one word of a command. Its text is empty if it is not known.
type word struct {
	text      string
	variables []string
}

func (e *Exec) takeFlag(signals catalog.ExecSignals, flag string, value word) {
	isName := slices.Contains(signals.NameFlags, flag)
	attribute := signals.ScopeFlags[flag]
	switch {
	case isName && value.text == "":
		e.Variables = append(e.Variables, value.variables...)
	case isName:
		e.Names = append(e.Names, value.text)
	case attribute != "" && value.text != "":
		e.Scope[attribute] = append(e.Scope[attribute], value.text)
	}
}

// words splits a list of arguments at spaces and equals signs, so that it finds a
// flag in each of these:
//
//	args = ["--cluster-name", "prod"]
//	args = ["--cluster-name=prod"]
//	args = ["-c", "aws eks get-token --cluster-name prod"]
func (r reader) words(path addr.Path) []word {
	var words []word
	for i, element := range r.elements(path) {
		text, known := eval.Text(element)
		if !known {
			origins := r.env.Origins(r.body, append(slices.Clip(path), addr.IndexStep(i)))
			words = append(words, word{variables: eval.UnsetVariables(origins)})
		}
		for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(" \t\n='\";", c) }) {
			words = append(words, word{text: part})
		}
	}
	return words
}

// elements returns the values of a list's elements. A plan gives a list that is
// not constant as references only, with no flags among them.
func (r reader) elements(path addr.Path) []cty.Value {
	path = append(slices.Clip(path), addr.Every)
	values := r.env.Select(r.body, path)
	if len(values) != 1 || values[0].IsKnown() {
		return values
	}
	values = nil
	for _, origin := range r.env.Origins(r.body, path) {
		if origin.Whole || (origin.Maybe && r.CertainOnly) {
			return nil
		}
		values = append(values, origin.Value)
	}
	return values
}
