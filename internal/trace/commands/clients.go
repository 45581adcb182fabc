package commands

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/catalog"
)

// program returns the name by which the catalogue knows a command's word.
func program(word string) string {
	name := word[strings.LastIndexAny(word, `/\`)+1:]
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

func (s *shell) isShell(word string) bool { return slices.Contains(s.commands.Shells, program(word)) }

func (s *shell) isClient(word string) bool { return s.client(word) != nil }

func (s *shell) client(word string) *catalog.Client {
	name := program(word)
	for i := range s.commands.Clients {
		if s.commands.Clients[i].Program == name {
			return &s.commands.Clients[i]
		}
	}
	return nil
}

// runCommand reads one command's words from the left, past any wrappers, up to the
// program that does the work:
//
//	timeout 60 xargs -n1 kubectl delete namespace
func (s *shell) runCommand(words []string) {
	for i, word := range words {
		args := words[i+1:]
		name := program(word)
		path, setsVariable := strings.CutPrefix(word, kubeconfigVariable+"=")
		switch {
		case setsVariable:
			s.ownKubeconfig = s.isOwnKubeconfig(path)
		case i > 0 && s.startsWithClient(word):
			// A wrapper such as a retry script takes its command in quotes.
			s.runScript(word)
		case s.isClient(word):
			s.runClient(s.client(word), args)
			return
		case s.isShell(word) && s.runInShell(name, args):
			return
		case slices.Contains(s.commands.Copiers, name):
			s.copyTo(args)
			return
		case slices.Contains(s.commands.NotWrappers, name):
			return
		}
	}
}

func (s *shell) startsWithClient(word string) bool {
	first, _, hasMore := strings.Cut(strings.TrimSpace(word), " ")
	return hasMore && s.isClient(first)
}

// runInShell reads the script that a shell is given as text. It reports false for a shell that runs a file.
func (s *shell) runInShell(name string, args []string) bool {
	isScriptFlag := func(arg string) bool {
		flag := strings.ToLower(arg)
		isShort := strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "--") && strings.HasSuffix(flag, "c")
		return isShort || flag == "-command" || flag == "/c"
	}
	flag := slices.IndexFunc(args, isScriptFlag)
	if flag < 0 && name != "eval" {
		return false
	}
	s.runScript(strings.Join(args[flag+1:], " "))
	return true
}

func (s *shell) copyTo(args []string) {
	if len(args) > 0 && s.kubeconfig.Default.Match(args[len(args)-1]) {
		s.uses = append(s.uses, fileWrite)
	}
}

func (s *shell) runClient(client *catalog.Client, args []string) {
	line := strings.Join(ownArguments(args), " ")
	// --flag=value counts as two words.
	words := strings.Fields(strings.ReplaceAll(line, "=", " "))
	writesDefault := func(flag string) bool {
		at := slices.Index(words, flag) + 1
		return client.Rewrites && at > 0 && at < len(words) && s.kubeconfig.Default.Match(words[at])
	}
	isExcusedBy := func(phrase string) bool { return excuses(strings.Fields(phrase), words) && !writesDefault(phrase) }
	namesKubeconfig := s.ownKubeconfig || isExcusedBy("--kubeconfig") || s.namesFileAfter(client.PathAfter, words)
	if len(args) == 0 || namesKubeconfig || slices.ContainsFunc(client.Unless, isExcusedBy) {
		return
	}
	subcommand := slices.IndexFunc(client.Subcommands, func(phrase string) bool {
		return inOrder(strings.Fields(phrase), words)
	})
	if subcommand < 0 && len(client.Subcommands) > 0 {
		return
	}
	use := Use{Tool: client.Program, Rewrites: client.Rewrites}
	if client.Rewrites && subcommand >= 0 {
		use.Tool += " " + client.Subcommands[subcommand]
	}
	s.uses = append(s.uses, use)
}

// namesFileAfter reports whether another file than the default follows the subcommand, past any flags.
func (s *shell) namesFileAfter(subcommand string, words []string) bool {
	at := slices.Index(words, subcommand)
	for i := at + 1; at >= 0 && i < len(words); i++ {
		isFlag := len(words[i]) > 1 && words[i][0] == '-'
		isFlagValue := strings.HasPrefix(words[i-1], "-") && !slices.Contains([]string{"-f", "--force"}, words[i-1])
		if !isFlag && !isFlagValue {
			return s.isOwnKubeconfig(words[i])
		}
	}
	return false
}

// excuses looks for a flag anywhere, and for a subcommand only at the start,
// since a release or a namespace may have the same name.
func excuses(phrase, words []string) bool {
	start := 0
	if strings.HasPrefix(phrase[0], "-") {
		start = slices.Index(words, phrase[0])
	}
	return start >= 0 && slices.Equal(words[start:min(start+len(phrase), len(words))], phrase)
}

// inOrder reports whether the words hold those of the phrase, with any flags between them.
func inOrder(phrase, words []string) bool {
	for _, word := range words {
		if len(phrase) > 0 && word == phrase[0] {
			phrase = phrase[1:]
		}
	}
	return len(phrase) == 0
}

// ownArguments leaves out the command that kubectl exec and its like run elsewhere.
func ownArguments(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
}
