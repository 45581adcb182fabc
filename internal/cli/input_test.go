package cli_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/plangate/plangate/internal/report"
)

// saved gives the forms in which people save a text file.
func saved(content []byte) map[string][]byte {
	crlf := bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(content)
	return map[string][]byte{"CRLF": crlf, "BOM": append([]byte("\ufeff"), content...), "UTF-16LE": little, "UTF-16BE": big, "padded": slices.Concat([]byte("\n\n"), content, []byte("\n \n"))}
}

func TestFilesAsPeopleSaveThemGiveTheSameVerdict(t *testing.T) {
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, read(t, top, "examples/same-state/plan.json"), "", "  "); err != nil {
		t.Fatal(err)
	}
	source, settings := saved(read(t, top, "examples/same-state/main.tf")), saved([]byte("rules:\n  expiring-token: fail\n"))
	for form, plan := range saved(pretty.Bytes()) {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "my::plan.txt"), plan)
		write(t, filepath.Join(dir, "main.tf"), source[form])
		write(t, filepath.Join(dir, "settings"), settings[form])
		for _, args := range [][]string{{"test", "-"}, {"test", filepath.Join(dir, "my::plan.txt")}, {"scan", dir}} {
			fails, _ := verdict(t, plan, append(args, "--settings", filepath.Join(dir, "settings"))...)
			if !slices.Equal(fails, []string{"expiring-token", "same-state-cluster"}) {
				t.Errorf("%s, %v: %v", form, args, fails)
			}
		}
	}
}

func TestEveryYAMLFileNamesTheCauseOfASlip(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file.yaml")
	plan := filepath.Join(top, "examples/split-state/plan.json")
	for content, want := range map[string]string{
		"# caf\xe9 au lait\n":   "save the file as UTF-8",
		"a\x00:\x00 \x00b\x00":  "save the file as UTF-8",
		"a:\n\tb: c\n":          "indent with spaces",
		"a:\u00a0b\nother: c\n": "a plain space",
	} {
		write(t, name, []byte(content))
		for _, args := range [][]string{
			{"test", plan, "--settings", name},
			{"test", plan, "--config-file", name},
			{"doctor", "--atlantis-repos", name},
		} {
			code, output := run(nil, args...)
			if code != 3 || !strings.Contains(output, want) {
				t.Errorf("%q, %v: exit %d: %s", content, args, code, output)
			}
		}
	}
}

func TestEachPlanInAFileIsChecked(t *testing.T) {
	sound, mixed := string(read(t, top, "examples/split-state/plan.json")), string(read(t, top, "examples/same-state/plan.json"))
	for _, input := range []string{sound + "\n" + mixed, "[" + sound + "," + mixed + "]"} {
		if code, output := run([]byte(input), "test", "-"); code != 1 || !strings.Contains(output, "FAIL - - (plan 2) - plangate - same-state-cluster") {
			t.Errorf("exit %d: %s", code, output)
		}
	}
}

func TestWhatIsNoPlanIsRefusedWithItsCause(t *testing.T) {
	plan := string(read(t, top, "examples/split-state/plan.json"))
	for _, c := range [][2]string{
		{"", "empty"}, {" \n", "empty"}, {"[]", "not a Terraform plan"}, {plan[:len(plan)/2], "cut off"}, {plan + plan[:99], "cut off"},
		{"PK\x03\x04planted", "binary plan"}, {"\x1f\x8b\x08", "gzip"}, {"{\x00}\x00", "UTF-16"},
		{`{"format_version":"1.0","values":{}}`, "a state"}, {`{"format_version":"1.0"}`, "a state"}, {`{"version":4,"lineage":"planted"}`, "a state"},
		{`{"@level":"info","@module":"terraform.ui"}` + "\n{}", "event stream"},
		{"[command]/usr/bin/terraform-bin planted\n" + plan, "starts with text"}, {"[vpc] " + plan, "starts with text"}, {plan + "\n::debug::planted", "text follows"},
		{`{"planted":1}`, "not a Terraform plan"}, {"null", "not a Terraform plan"}, {`{"resource_changes":"planted"}`, "not a plan"}, {`{"a":planted}`, "not valid at byte"},
		{`{"remote_plan_format":1}`, "bookmark"}, {`{"resource_changes":[{"address":1}]}`, "a string should follow"}, {`{"resource_changes":[{"planted":1}]}`, "has no address"}, {"[" + plan + ",", "cut off"},
		{`{"format_version":"2.0","planned_values":{}}`, "format_version"},
		{`{"x":` + strings.Repeat("[", 20_000), "limit of 10,000"},
		{`{"planned_values":{"root_module":` + strings.Repeat(`{"child_modules":[`, 300), "limit of 200"},
	} {
		for _, args := range [][]string{{"test", "-"}, {"test", "-", "-p", filepath.Join(top, "examples/policies/production")}} {
			if code, output := run([]byte(c[0]), args...); code != 3 || !strings.Contains(output, c[1]) || !strings.Contains(output, "; ") || strings.Contains(output, "planted") {
				t.Errorf("%.40q: exit %d: %s", c[0], code, output)
			}
		}
	}
}

// Every value that is not part of the plan's structure becomes a secret.
func TestNoValueIsEverPrinted(t *testing.T) {
	var plant func(value any, isValue bool) any
	plant = func(value any, isValue bool) any {
		switch value := value.(type) {
		case string:
			if isValue {
				return value + "planted"
			}
		case []any:
			for i := range value {
				value[i] = plant(value[i], isValue)
			}
		case map[string]any:
			for key, member := range value {
				_, isState := value["format_version"]
				value[key] = plant(member, isValue || !isState && slices.Contains([]string{"value", "values", "before", "after", "constant_value", "default"}, key))
			}
		}
		return value
	}
	plans, _ := filepath.Glob(filepath.Join(top, "testdata/cases/*/*.json"))
	argument := regexp.MustCompile(`(?m)^(\s*(?:name|host|token|default|config_\w+|command)\s*= "[^"$]*)"`)
	for i, path := range plans {
		var plan any
		if err := json.Unmarshal(read(t, path), &plan); err != nil {
			t.Fatal(err)
		}
		planted, _ := json.Marshal(plant(plan, false))
		dir, format := t.TempDir(), report.Formats()[i%len(report.Formats())]
		write(t, filepath.Join(dir, "main.tf"), argument.ReplaceAll(read(t, filepath.Dir(path), "main.tf"), []byte(`${1}planted"`)))
		for _, args := range [][]string{{"test", "-"}, {"facts", "-"}, {"test", "-", "--source", dir, "-o", format}, {"scan", dir, "-o", format}} {
			if code, output := run(planted, args...); code > 1 || strings.Contains(output, "planted") || !bytes.Contains(planted, []byte("planted")) {
				t.Errorf("%s %v: exit %d: %s", path, args, code, output)
			}
		}
	}
}
