//go:build integration

package oracle

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// notEvaluated are the functions whose result is the runner's, or rests on marks that the gate does not keep.
var notEvaluated = []string{"abspath", "bcrypt", "fileset", "issensitive", "plantimestamp", "timestamp", "uuid"}

var callName = regexp.MustCompile(`(\w+)\(`)

// Each line of testdata/functions.txt is an expression. It must have the value that the
// program's console gives it, or fail where the console's does.
func TestFunctionsAgreeWithTheConsole(t *testing.T) {
	content, err := os.ReadFile("testdata/functions.txt")
	must(t, err)
	expressions := strings.Split(strings.TrimSpace(string(content)), "\n")
	dir := t.TempDir()
	for name, content := range map[string]string{"note.txt": "e\u0301\n", "raw.bin": "\xff\x00", "hello.tftpl": "Hi ${name}"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	key, err := exec.Command("openssl", "genrsa", "-traditional", "2048").Output()
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "key.pem"), key, 0o600))
	output(t, dir, "", "sh", "-c", "printf secret | openssl pkeyutl -encrypt -inkey key.pem -out sealed.bin")

	for _, program := range []string{"terraform", "tofu"} {
		var listed struct {
			Signatures map[string]json.RawMessage `json:"function_signatures"`
		}
		must(t, json.Unmarshal(output(t, dir, "", program, "metadata", "functions", "-json"), &listed))
		for name := range listed.Signatures {
			covered := regexp.MustCompile(`\b` + name + `\(`).Match(content)
			if !covered && !strings.Contains(name, "::") && !slices.Contains(notEvaluated, name) {
				t.Errorf("no expression calls %s's %s", program, name)
			}
		}
		var calls []string
		for _, expression := range expressions {
			isMissing := func(match []string) bool {
				return listed.Signatures[match[1]] == nil && !slices.Contains([]string{"object", "optional", "list", "map"}, match[1])
			}
			if !slices.ContainsFunc(callName.FindAllStringSubmatch(expression, -1), isMissing) {
				calls = append(calls, fmt.Sprintf(`try(jsonencode(%s), "fails")`, expression))
			}
		}
		var encoded []byte
		must(t, json.Unmarshal(output(t, dir, "base64encode(jsonencode(["+strings.Join(calls, ", ")+"]))", program, "console"), &encoded))
		var want []string
		must(t, json.Unmarshal(encoded, &want))
		for i, call := range calls {
			if got := evaluate(t, dir, call); !got.RawEquals(cty.StringVal(want[i])) {
				t.Errorf("%s\n\t%s gives %s, and the gate %#v", call, program, want[i], got)
			}
		}
		t.Logf("%s: %d expressions", program, len(calls))
	}
}

func output(t *testing.T, dir, input, program string, args ...string) []byte {
	t.Helper()
	var problems strings.Builder
	command := exec.Command(program, args...)
	command.Dir = dir
	command.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
	command.Stdin = strings.NewReader(input)
	command.Stderr = &problems
	printed, err := command.Output()
	if err != nil {
		t.Fatal(err, problems.String())
	}
	return printed
}

func evaluate(t *testing.T, dir, expression string) cty.Value {
	t.Helper()
	parsed, diagnostics := hclsyntax.ParseExpression([]byte(expression), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatal(expression, diagnostics)
	}
	root := &model.Root{
		ReadFile: func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) },
		ParseTemplate: func(name string, content []byte) (model.Expr, error) {
			template, _ := hclsyntax.ParseTemplate(content, name, hcl.InitialPos)
			return template, nil
		},
	}
	return eval.New(t.Context(), root, false).Root().Env().Value(eval.Meter(parsed))
}
