package settings_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/source"
)

func known() settings.Known {
	help, _ := rules.Help()
	return settings.Known{Builtin: help, Custom: []finding.Rule{"main.deny_tags"}, CheckStub: source.CheckStub}
}

func schemaAccepts(t *testing.T, content string) bool {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("../../schema/settings.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	// This converter follows YAML 1.1, in which a bare off is false.
	encoded, _ := yaml.YAMLToJSON([]byte(strings.ReplaceAll(content, ": off", `: "off"`)))
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(string(encoded)))
	return err == nil && schema.Validate(document) == nil
}

const waiver = "waivers:\n  - rule: errored-plan\n    reason: r\n    owner: o\n"

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"rules:\n  errored-plan: error":               `s.yaml:2: "error" is not a level`,
		"rules:\n  errored-plan:":                     `s.yaml:2: "" is not a level`,
		"rules: [errored-plan]":                       "s.yaml:1: rules must map",
		"\nexisting: off":                             `s.yaml:2: "off" is not a level`,
		"\nwaiver: []":                                `s.yaml:2: there is no field "waiver"`,
		waiver + "    workspaces: lab":                `s.yaml:5: there is no field "workspaces"`,
		waiver + "    workspace:":                     "s.yaml:5: this field of a waiver must be one value",
		waiver + "    workspace: [a, b]":              "s.yaml:5: this field of a waiver must be one value",
		waiver + "    expires: 30/06/2027":            `s.yaml:5: "30/06/2027" is not a date`,
		waiver + "  - rule: errored-plan":             "s.yaml:5: a waiver needs a rule, a reason and an owner",
		"waivers: [{reason: r, owner: o}]":            "needs a rule",
		"waivers: [{rule: errored-plan, owner: o}]":   "needs a rule",
		"waivers: [{rule: errored-plan, reason: r}]":  "needs a rule",
		waiver + "    workspace: null":                "s.yaml:5: this field of a waiver must be one value",
		"catalog: {platforms: [null]}":                "s.yaml: catalog platform 1 needs",
		"catalog: {modules: [{resources: []}]}":       "needs sources",
		waiver + "    terraform_workspace: dev":       "s.yaml:5: terraform_workspace only narrows",
		"advisory: web":                               "s.yaml:1: advisory must be a list",
		"advisory:\n  - web\n  -":                     "s.yaml:3: each item of advisory",
		"contact: [a, b]":                             "s.yaml:1: contact must be one line",
		"waivers: none":                               "s.yaml:1: a YAML str does not belong here",
		"existing: warn\n\tx: 1":                      "s.yaml:2: ",
		"catalog:\n  platforms:\n    - cluster: [a]":  `s.yaml:3: there is no field "cluster"`,
		"catalog:\n  platforms:\n    - clusters: [a]": "needs a name",
	} {
		if _, err := settings.Parse("s.yaml", []byte(content), known()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", content, err)
		}
		if schemaAccepts(t, content) {
			t.Errorf("the schema accepts %q", content)
		}
	}
	for content, want := range map[string]string{
		"rules:\n  same-state: off":                                                     `s.yaml:2: there is no rule "same-state"`,
		"rules:\n  main.deny_tgas: off":                                                 "s.yaml:2: the policies have no rule",
		"rules:\n  errored-plan: off\n  errored-plan: fail":                             "s.yaml:3: the rule errored-plan is given twice",
		"catalog: {platforms: [{name: a}]}":                                             "clusters or lookups",
		"catalog: {modules: [{sources: [a], resources: [{address: a}]}]}":               "TYPE.NAME",
		"catalog: {providers: [{name: a}]}":                                             "needs a name and arguments",
		"catalog: {providers: [{name: a, arguments: {endpiont: [host]}}]}":              `"endpiont", which is not a role`,
		"catalog: {roles: [{name: token, type: text}]}":                                 "no other role has",
		"catalog: {modules: [{sources: [a], resources: [{address: 'a.b[0]'}]}]}":        "TYPE.NAME",
		"existing: warn\n---\nexisting: fail":                                           "one YAML document",
		"catalog: {modules: [{sources: [a], resources: [{address: a.b, when: '(('}]}]}": "catalog module 1",
	} {
		if _, err := settings.Parse("s.yaml", []byte(content), known()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestCommonSlipsAreExplained(t *testing.T) {
	for content, want := range map[string]string{
		"advisory: [*]":                 "quote a name that starts with *",
		"advisory:\n  - *-dev":          "quote a name that starts with *",
		"contact: @platform":            "quote a value that starts with @",
		"contact: Slack: platform":      "quote a value that has a colon",
		"rules:\n\terrored-plan: warn":  "indent with spaces",
		"rules: {expiring-waiver: off}": "expiring-waiver comes from the settings",
		"rules: {unchecked-run: off}":   "unchecked-run comes from the settings",
	} {
		_, err := settings.Parse("s.yaml", []byte(content), known())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestGoodFilesPassTheParserAndTheSchema(t *testing.T) {
	example, _ := os.ReadFile("../../examples/settings/settings.yaml")
	every := "rules:\n"
	for _, h := range known().Builtin {
		every += "  " + string(h.Rule) + ": off\n"
	}
	for _, content := range []string{
		"", "# nothing yet\n", "---\nwaivers:\nrules:\n", every, "external_rules: [net.deny]\nrules: {net.deny: warn, main.deny_tags: warn}",
		"waivers:\n  - &base {rule: errored-plan, reason: &why r, owner: o}\n  - {<<: *base, workspace: a, reason: *why}", string(example),
	} {
		if _, err := settings.Parse("s.yaml", []byte(content), known()); err != nil || !schemaAccepts(t, content) {
			t.Errorf("%q: %v", content, err)
		}
	}
	s, _ := settings.Parse("s.yaml", example, known())
	own := addr.Resource{Mode: addr.Managed, Type: "acme_cluster"}
	if _, outlined := s.Catalog().Module("app.terraform.io/acme/cluster/aws", "1.2.0", nil); !outlined || s.Catalog().Cluster(own) == nil || new(settings.Settings).Catalog().Cluster(own) != nil {
		t.Error("additions must reach this catalogue, and no other")
	}
}

// Users write catalogue entries in the form of the built-in ones.
func TestARoleWrittenBesideAMergeKeyWins(t *testing.T) {
	s, err := settings.Parse("s.yaml", []byte(`
catalog:
  providers:
    - {name: a, arguments: &usual {endpoint: [host], kubeconfig: [config_path]}}
    - {name: b, arguments: {<<: *usual, kubeconfig: [kubeconfig_file]}}`), known())
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(s.Catalog().Provider("b").Arguments); got != "map[endpoint:[host] kubeconfig:[kubeconfig_file]]" {
		t.Error(got)
	}
}

func TestTheSchemaAcceptsTheBuiltInCatalogue(t *testing.T) {
	for _, name := range []string{"platforms", "providers", "modules"} {
		content, err := os.ReadFile("../../policies/catalog/" + name + ".yaml")
		if err != nil || !schemaAccepts(t, "catalog:\n  "+strings.ReplaceAll(string(content), "\n", "\n  ")) {
			t.Error(name, err)
		}
	}
}

func TestAWaiverLastsThroughItsDay(t *testing.T) {
	s, _ := settings.Parse("s.yaml", []byte(waiver+"    expires: 2027-06-30"), known())
	for now, want := range map[string][]finding.Level{
		"2027-06-16T12:00:00Z":      {finding.Waived},
		"2027-06-17T00:00:00Z":      {finding.Waived, finding.Warn},
		"2027-07-01T01:59:00+02:00": {finding.Waived, finding.Warn},
		"2027-07-01T00:00:00Z":      {finding.Fail},
	} {
		at, _ := time.Parse(time.RFC3339, now)
		got := s.Waive([]finding.Finding{{Rule: "errored-plan", Level: finding.Fail}}, settings.Scope{Now: at})
		if len(got) != len(want) || got[0].Level != want[0] {
			t.Errorf("%s: %+v", now, got)
		}
	}
}

func TestAScopedWaiverNeverAppliesToAnUnknownWorkspace(t *testing.T) {
	s, _ := settings.Parse("s.yaml", []byte(waiver+`    workspace: "*"`), known())
	for workspace, want := range map[string]finding.Level{"": finding.Fail, "any": finding.Waived} {
		if got := s.Waive([]finding.Finding{{Rule: "errored-plan", Level: finding.Fail}}, settings.Scope{Workspace: workspace}); got[0].Level != want {
			t.Errorf("%q: %s", workspace, got[0].Level)
		}
	}
}

func TestAWaiverCoversItsOwnRuleAndPatternAlone(t *testing.T) {
	s, _ := settings.Parse("s.yaml", []byte("waivers: [{rule: errored-plan, address: &a 'a*b*c', reason: *a, owner: o, expires: 2027-06-30}]"), known())
	for _, c := range []struct {
		rule          finding.Rule
		address, note string
	}{
		{"errored-plan", "a.b.c", "Waived by `o` until 2027-06-30: `a*b*c`"}, {"errored-plan", "a.c", ""}, {"errored-plan", "x.b.c", ""}, {"cluster-teardown", "a.b.c", ""},
	} {
		got := s.Waive([]finding.Finding{{Rule: c.rule, Address: c.address, Level: finding.Fail}}, settings.Scope{})[0]
		if strings.Join(got.Notes, "") != c.note || (got.Level == finding.Waived) != (c.note != "") {
			t.Errorf("%s at %s: %+v", c.rule, c.address, got)
		}
	}
}

func TestAHugeFileIsRefusedAndNotCutShort(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(path, []byte(strings.Repeat("\n", 4<<20)+"existing: warn"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := settings.Load(path, known()); err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
		t.Error(err)
	}
}

func TestAWatcherKeepsTheLastGoodSettings(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.yaml")
	put := func(content string) {
		if os.WriteFile(path+".new", []byte(content), 0o600) != nil || os.Rename(path+".new", path) != nil {
			t.Fatal("cannot write")
		}
	}
	put("{}")
	watcher, err := settings.Watch(path, known())
	if err != nil {
		t.Fatal(err)
	}
	reports := make(chan error)
	go watcher.Run(t.Context(), time.Millisecond, func(err error) { reports <- err })
	for _, step := range []struct {
		content string
		good    bool
		waivers int
	}{{waiver, true, 1}, {"waivers: [", false, 1}, {"", false, 1}, {waiver, true, 1}, {"{}", true, 0}} {
		put(step.content)
		if err := <-reports; (err == nil) != step.good || len(watcher.Current().Waivers) != step.waivers {
			t.Errorf("%q: %v, %d waivers", step.content, err, len(watcher.Current().Waivers))
		}
	}
}

func FuzzParse(f *testing.F) {
	example, _ := os.ReadFile("../../examples/settings/settings.yaml")
	f.Add(example)
	f.Add([]byte("waivers:\n  - &a {rule: errored-plan, reason: r, owner: o}\n  - *a\n---\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		s, err := settings.Parse("s.yaml", content, known())
		if err != nil {
			if !strings.HasPrefix(err.Error(), "s.yaml:") {
				t.Fatal(err)
			}
			return
		}
		s.Waive([]finding.Finding{{Rule: "errored-plan", Level: finding.Fail, Address: "a"}}, settings.Scope{Workspace: "w"})
		for _, w := range s.Waivers {
			if w.Rule == "" || w.Owner == "" || w.Reason == "" || w.Line == 0 {
				t.Fatalf("%+v", w)
			}
		}
	})
}

func TestEveryFaultIsListedInOrder(t *testing.T) {
	_, err := settings.Parse("s.yaml", []byte(`overrides: [{workspace: "a*", until: soon, reason: r, owner: o}]
existing: maybe
rules: {same-state: loud}
waivers:
  - {rule: errored-plan, reason: r, owner: o, expiry: 2030-01-01}
  - {rule: errored-plan, reason: r}
contact: #help
catalog: {platforms: [null, {name: a}]}
`), known())
	faults, _ := errors.AsType[settings.Faults](err)
	want := []string{
		"s.yaml:1: an override takes an exact name", `s.yaml:1: "soon" is not a time`, `s.yaml:2: "maybe"`, "s.yaml:3: there is no rule",
		`s.yaml:3: "loud"`, `s.yaml:5: there is no field "expiry" here; did you mean expires?`, "s.yaml:6: a waiver needs", "s.yaml:7: contact must",
		"s.yaml: catalog platform 1", "s.yaml: catalog platform 2",
	}
	if !slices.EqualFunc(faults, want, func(f settings.Fault, start string) bool { return strings.HasPrefix(f.Error(), start) }) {
		t.Errorf("%q", []settings.Fault(faults))
	}
	if !strings.Contains(err.Error(), "and 9 more faults") {
		t.Error(err)
	}
}

func TestATerraformWorkspaceNarrowsAWaiver(t *testing.T) {
	s, err := settings.Parse("s.yaml", []byte(waiver+"    workspace: shop\n    terraform_workspace: 'dev*'"), known())
	if err != nil {
		t.Fatal(err)
	}
	for scope, want := range map[settings.Scope]bool{
		{Workspace: "shop", TerraformWorkspace: "dev-2"}: true,
		{Workspace: "shop", TerraformWorkspace: "prod"}:  false,
		{Workspace: "bank", TerraformWorkspace: "dev"}:   false,
		{Workspace: "shop"}:                              false,
	} {
		if s.Waivers[0].AppliesIn(scope) != want {
			t.Errorf("%+v: want %v", scope, want)
		}
	}
}

func TestOnlyAListedWorkspaceIsAdvisory(t *testing.T) {
	some, _ := settings.Parse("s.yaml", []byte("advisory: [web, 'shop/*']"), known())
	all, _ := settings.Parse("s.yaml", []byte("advisory: ['*']"), known())
	if !some.IsAdvisory("web") || !some.IsAdvisory("shop/a/b") || some.IsAdvisory("web-2") || !all.IsAdvisory("a") || all.IsAdvisory("") {
		t.Error("advisory must cover the names that it lists, and never an unknown one")
	}
}

// Each file uses every field that its release documented.
func TestTheSettingsOfEachReleaseOpenWhole(t *testing.T) {
	for release, overrides := range map[string]int{"first": 0, "second": 1} {
		s, err := settings.Load("testdata/"+release+"-release.yaml", known())
		if err != nil {
			t.Fatal(err)
		}
		want := settings.Waiver{
			Rule: "kubeconfig-provider", Workspace: "lab-*", Address: "provider.kubernetes", Reason: "local clusters only",
			Owner: "platform", Expires: "2099-06-30", Line: s.Waivers[0].Line,
		}
		_, outlined := s.Catalog().Module("app.terraform.io/acme/cluster/aws", "1.2.0", nil)
		hasCatalog := outlined && s.Catalog().Cluster(addr.Resource{Mode: addr.Managed, Type: "acme_cluster"}) != nil
		hasLevels := s.LevelOf("expiring-token") == finding.Fail && s.LevelOf("ambient-kubectl") == settings.Off && s.Existing() != settings.FailExisting
		if *s.Waivers[0] != want || len(s.Overrides) != overrides || !hasCatalog || !hasLevels {
			t.Errorf("%s: %+v", release, s)
		}
	}
}
