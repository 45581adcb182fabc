package trace

import (
	"regexp"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/eval"
)

var (
	commandSeparator = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("[\n;|&`]|\\$\\(|\\s-c\\s+[\"']")
	})
	// commandPrefix is what a shell allows before a command's name.
	commandPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\s|[({!]|(if|then|else|elif|do|while|until|time|exec|sudo|env|xargs|timeout\s+\S+|\w+=\S*)\s)+`)
	})
	// remoteScript is an ssh command with its quoted words, and perhaps the start
	// of a here-document.
	remoteScript = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[\s;&|(/])ssh\s(?:'[^']*'|"(?:[^"\\]|\\[\s\S])*"|[^\n;|&'"<)])*(?:<<-?\s*['"]?(\w+))?`)
	})
)

// localPart removes what a script has ssh run on another machine.
func localPart(script string) string {
	var local strings.Builder
	for {
		at := remoteScript().FindStringSubmatchIndex(script)
		if at == nil {
			return local.String() + script
		}
		local.WriteString(script[:at[0]] + "\nssh ")
		rest := script[at[1]:]
		if at[2] >= 0 {
			_, rest, _ = strings.Cut(rest, script[at[2]:at[3]])
		}
		script = rest
	}
}

// addCommands notes the provisioners that use or rewrite the default kubeconfig.
func (t *tracer) addCommands(o eval.Object) {
	for _, body := range o.Config().Commands {
		t.facts.NeedsSource = true
		script := strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(o.Env().Sketch(body["command"]))
		ownKubeconfig := strings.Contains(script, "KUBECONFIG") || len(o.Env().Origins(body, eval.ParsePath("environment.KUBECONFIG"))) > 0
		for _, command := range commandSeparator().Split(localPart(script), -1) {
			command = commandPrefix().ReplaceAllString(command, "")
			for _, known := range t.Catalog.Commands {
				if (known.Always || !ownKubeconfig) && known.Matches.Match(command) && !known.Unless.Match(command) {
					t.facts.Commands = append(t.facts.Commands,
						Command{Address: o.Address().String(), Position: o.Config().Position, Tool: known.Tool, Rewrites: known.Rewrites})
				}
			}
		}
	}
}
