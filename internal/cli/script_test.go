package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/plangate/plangate/internal/cli"
	"github.com/plangate/plangate/internal/rules"
)

var top, _ = filepath.Abs("../..")

func TestMain(m *testing.M) {
	program := func() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
	testscript.Main(m, map[string]func(){"plangate": program, "conftest0.66.0": program})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true, RequireUniqueNames: true, UpdateScripts: os.Getenv("UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("CASES", filepath.Join(top, "testdata/cases"))
			env.Setenv("EXAMPLES", filepath.Join(top, "examples"))
			env.Setenv("MIXED", filepath.Join(top, "examples/same-state/plan.json"))
			env.Setenv("SOUND", filepath.Join(top, "examples/split-state/plan.json"))
			env.Setenv("SOON", time.Now().UTC().AddDate(0, 0, 5).Format(time.DateOnly))
			env.Setenv("TOMORROW", time.Now().UTC().AddDate(0, 0, 1).Format(time.RFC3339))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs plangate, and wants exactly that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("plangate", args[1:]...)); ok {
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d", code)
				}
			},
			"count-rules": countRules,
			// expand FILE replaces the variables in the file.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
			},
		},
	})
}

// countRules is the command `count-rules plan|source FIRED`. It sets RULES to the number of
// built-in rules that run on such an input, and PASSED to the number that did not fire.
func countRules(ts *testscript.TestScript, _ bool, args []string) {
	help, err := rules.Help()
	ts.Check(err)
	fired, err := strconv.Atoi(args[1])
	ts.Check(err)
	ran := 0
	for _, rule := range help {
		if args[0] == "plan" || !rule.NeedsPlan {
			ran++
		}
	}
	ts.Setenv("RULES", strconv.Itoa(ran))
	ts.Setenv("PASSED", strconv.Itoa(ran-fired))
}
