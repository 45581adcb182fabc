package terragrunt

import (
	"path"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// addHooks notes each hook that runs before a plan and may write Terraform files.
func (r *reading) addHooks(a *Assembly, hooks []block) {
	for _, hook := range hooks {
		commands := []string{"init", "init-from-module", "terragrunt-read-config"}
		if hook.kind == "before_hook" {
			commands = append(commands, "plan", "apply")
		}
		condition, _ := hook.At("if").Text()
		if condition != "false" && runsFor(hook, commands...) && r.mayWriteCode(a, hook.At("execute")) {
			a.lacks(model.Unread{Kind: model.UnreadHook, Position: r.shown(hook.At("execute")), Name: hook.label})
		}
	}
}

// mayWriteCode goes by the command line, and by the text of the scripts that it names.
func (r *reading) mayWriteCode(a *Assembly, execute *eval.Term) bool {
	known := catalog.BuiltinHooks()
	words, isKnown := execute.Elements()
	line := strings.Join(sketches(words), " ")
	if !isKnown || known.WritesCode.Match(line) {
		return true
	}
	for i, word := range strings.Fields(line) {
		isProgram := i == 0 && (word == eval.Unreadable || strings.HasPrefix(word, r.absolute(".")) || word[0] == '.')
		if !isProgram && !known.Script.Match(word) {
			continue
		}
		script, isRead := r.script(a, strings.Trim(word, `"'`))
		if !isRead || known.WritesCode.Match(script) {
			return true
		}
	}
	return false
}

// script reads a file that a hook names from the folder that it runs in.
func (r *reading) script(a *Assembly, written string) (content string, isRead bool) {
	for _, from := range []string{r.unit, a.Dir} {
		name, ok := r.pathFrom(from, path.Clean(written))
		if !ok {
			continue
		}
		if text, err := r.textAt(name); err == nil {
			return text.Val.AsString(), true
		}
	}
	return "", false
}
