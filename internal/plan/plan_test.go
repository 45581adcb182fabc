package plan_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/plan"
)

func everything(addr.Resource, model.Occasion) bool { return true }

// shuffled encodes a JSON value with its keys in a random order.
func shuffled(r *rand.Rand, value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, shuffled(r, key)+":"+shuffled(r, value[key]))
		}
		r.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		return "{" + strings.Join(parts, ",") + "}"
	case []any:
		for _, element := range value {
			parts = append(parts, shuffled(r, element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func decoded(raw model.JSON) (value any) {
	_ = json.Unmarshal(raw, &value)
	return value
}

// summary is what both readers should say, as sorted lines.
type summary []string

func (s *summary) add(parts ...any) { *s = append(*s, fmt.Sprintln(parts...)) }

func (s *summary) ours(root *model.Root) {
	for _, instances := range root.Plan.Resources {
		for _, i := range instances {
			if i.Action != model.Unmentioned {
				s.add("change", i.Addr, i.Action, i.Importing, decoded(i.After))
			}
			if i.InPrior {
				s.add("prior", i.Addr)
			}
		}
	}
	for name, value := range root.Variables {
		s.add("variable", name, decoded(value.(model.JSON)))
	}
	var walk func(path string, m *model.Module)
	walk = func(path string, m *model.Module) {
		for address, r := range m.Resources {
			s.add("resource", path, address, r.PlanKey, r.Count != nil, r.ForEach != nil)
		}
		for _, p := range m.Providers {
			s.add("provider", p.PlanKey, slices.Sorted(maps.Keys(p.Body)))
		}
		for name, call := range m.Calls {
			s.add("call", path, name, call.Source, slices.Sorted(maps.Keys(call.Body())))
			walk(path+"/"+name, call.Module)
		}
	}
	walk("", root.Module)
}

func (s *summary) reference(p *tfjson.Plan) {
	for _, c := range p.ResourceChanges {
		action := string(c.Change.Actions[0])
		if c.Change.Actions.Replace() {
			action = "replace"
		} else if action == "open" {
			// OpenTofu opens an ephemeral resource, which changes no state.
			action = "no-op"
		}
		s.add("change", c.Address, action, c.Change.Importing != nil, c.Change.After)
	}
	if p.PriorState != nil && p.PriorState.Values != nil {
		for modules := []*tfjson.StateModule{p.PriorState.Values.RootModule}; len(modules) > 0; modules = append(modules[1:], modules[0].ChildModules...) {
			for _, r := range modules[0].Resources {
				s.add("prior", r.Address)
			}
		}
	}
	for name, variable := range p.Variables {
		s.add("variable", name, variable.Value)
	}
	for key, provider := range p.Config.ProviderConfigs {
		s.add("provider", key, slices.Sorted(maps.Keys(provider.Expressions)))
	}
	var walk func(path string, m *tfjson.ConfigModule)
	walk = func(path string, m *tfjson.ConfigModule) {
		for _, r := range m.Resources {
			s.add("resource", path, r.Address, r.ProviderConfigKey, r.CountExpression != nil, r.ForEachExpression != nil)
		}
		for name, call := range m.ModuleCalls {
			s.add("call", path, name, call.Source, slices.Sorted(maps.Keys(call.Expressions)))
			walk(path+"/"+name, call.Module)
		}
	}
	walk("", p.Config.RootModule)
}

func TestTheStreamAgreesWithAFullDecodeInAnyKeyOrder(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/cases/*/*.json")
	if len(paths) == 0 {
		t.Fatal("no plans")
	}
	r := rand.New(rand.NewPCG(3, 3))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		var (
			full tfjson.Plan
			want summary
		)
		if err := json.Unmarshal(content, &full); err != nil {
			t.Fatal(path, err)
		}
		want.reference(&full)
		for _, input := range []string{string(content), shuffled(r, decoded(content)), shuffled(r, decoded(content))} {
			roots, err := plan.Read(iotest.HalfReader(strings.NewReader(input)), everything)
			if err != nil {
				t.Fatal(path, err)
			}
			var got summary
			got.ours(roots[0])
			if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
				t.Fatal(path, diff)
			}
		}
	}
}

func TestABrokenTransferIsNotABrokenPlan(t *testing.T) {
	broken := errors.New("reset")
	for _, start := range []string{"", `{"format_version":`, `{"format_version":"1.2","resource_changes":[]}`} {
		if _, err := plan.Read(io.MultiReader(bytes.NewBufferString(start), iotest.ErrReader(broken)), everything); !errors.Is(err, broken) {
			t.Errorf("%s: %v", start, err)
		}
	}
}

func TestEveryWayOfNamingAnInstanceGivesItsAddress(t *testing.T) {
	changes := func(entry string) string { return `"resource_changes":[{` + entry + `}]` }
	const inModule = `"module_address":"module.m","address":"module.m.data.t.n"`
	for section, want := range map[string]string{
		changes(`"address":"module.m[0].data.t.n[\"a.b\"]"`):                          `module.m[0].data.t.n["a.b"]`,
		changes(`"address":"module.m.t.n","mode":"managed","type":"t","name":"n"`):    "module.m.t.n",
		changes(`"address":"module.t.t.n[0]","mode":"managed","type":"t","name":"n"`): "module.t.t.n[0]",
		changes(`"address":"module.m.data.t.n","mode":"data","type":"t","name":"n"`):  "module.m.data.t.n",
		changes(`"address":"module.m.x_t.n","mode":"managed","type":"t","name":"n"`):  "module.m.t.n",
		changes(inModule + `,"mode":"data","type":"t"`):                               "module.m.data.t.n",
		changes(inModule + `,"mode":"data","name":"n"`):                               "module.m.data.t.n",
		changes(inModule + `,"type":"t","name":"n"`):                                  "module.m.data.t.n",
		changes(`"address":"t.n","index":null`):                                       "t.n",
		changes(`"address":"t.n","index":"a\u003cb"`):                                 `t.n["a<b"]`,
		changes(`"address":"t.n","index":"${a}"`):                                     `t.n["$${a}"]`,
		// Terraform 0.12 leaves the module out of a resource's address.
		`"planned_values":{"root_module":{"child_modules":[{"resources":[{"address":"t.n"}],"address":"module.m"}]}}`: "module.m.t.n",
	} {
		roots, err := plan.Read(strings.NewReader("{"+section+"}"), everything)
		if err != nil {
			t.Fatal(section, err)
		}
		if all := slices.Concat(slices.Collect(maps.Values(roots[0].Plan.Resources))...); len(all) != 1 || all[0].Addr.String() != want {
			t.Errorf("%s: %v, want %s", section, all[0].Addr, want)
		}
	}
}

func TestProvidersFindTheirModuleAndSource(t *testing.T) {
	roots, err := plan.Read(strings.NewReader(`{"resource_changes":[{"address":"module.a.module.b.t.n","provider_name":"kubernetes.edge"}],
	"configuration":{
		"provider_config":{
			"a.b:k8s":{"expressions":{"kubernetes":{"host":{"references":["var.a.b[0]","var.a.b","var.a","var.c","var"]}}}},
			"module.gone:helm":{},
			"charts":{"full_name":"example.com/acme/helm","version_constraint":"< 3.0"}},
		"root_module":{"module_calls":{"a":{"module":{"module_calls":{"b":{"module":{"resources":[{"address":"t.n","provider_config_key":"b:k8s"}]}}}}}}}}}`), everything)
	if err != nil {
		t.Fatal(err)
	}
	root := roots[0].Module
	want := model.Requirement{Source: addr.ProviderSource{Host: "example.com", Namespace: "acme", Type: "helm"}, Constraints: []string{"< 3.0"}}
	if diff := cmp.Diff(want, root.Requires["charts"]); diff != "" || len(root.Providers) != 1 {
		t.Error(diff, root.Providers)
	}
	inner := root.Calls["a"].Module.Calls["b"].Module
	if len(inner.Providers) != 1 || inner.Source("k8s").Type != "kubernetes" {
		t.Fatal(inner.Providers, inner.Requires)
	}
	if block, _ := inner.Providers[0].Body["kubernetes"].(model.Object); block == nil || len(block["host"].Variables()) != 2 {
		t.Error("want a block whose host has two references, less their prefixes: ", block)
	}

	roots, err = plan.Read(strings.NewReader(`{"resource_changes":[],"configuration":{"provider_config":{"helm":{}}}}`), everything)
	if err != nil || len(roots[0].Module.Providers) != 1 {
		t.Error("a provider is lost when the root module is left out: ", err)
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestAnEndlessPlanIsRefused(t *testing.T) {
	input := io.MultiReader(strings.NewReader(`{"x":[`), &endless{text: strings.Repeat(" ", 1<<15) + "0,"})
	if _, err := plan.Read(input, everything); err == nil || !strings.Contains(err.Error(), "limit of 2 GiB") {
		t.Error(err)
	}
}

func TestSectionsFoldIntoOneInstanceInAnyOrder(t *testing.T) {
	sections := []string{
		`"resource_changes":[{"address":"t.n","deposed":"d1","change":{"actions":["delete"]}},{"address":"t.n","change":{"actions":["update"],"before":1,"after":2}},
			{"address":"t.n","deposed":"d2","change":{"actions":["delete"]}}]`,
		`"resource_drift":[{"address":"t.n","change":{"actions":["update"]}}]`,
		`"prior_state":{"values":{"root_module":{"resources":[{"address":"t.n","deposed_key":"d1"},{"address":"t.n","values":8}]}}}`,
		`"planned_values":{"root_module":{"resources":[{"address":"t.n","values":9}]}}`,
	}
	for range sections {
		sections = append(sections[1:], sections[0])
		roots, err := plan.Read(strings.NewReader("{"+strings.Join(sections, ",")+"}"), everything)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, i := range slices.Concat(slices.Collect(maps.Values(roots[0].Plan.Resources))...) {
			got = append(got, fmt.Sprintf("%s %s>%s deposed=%t vanished=%t", i.Action, i.Before, i.After, i.Deposed, i.Vanished))
		}
		slices.Sort(got)
		if want := []string{"delete > deposed=true vanished=false", "delete > deposed=true vanished=false", "update 1>2 deposed=false vanished=false"}; !slices.Equal(got, want) {
			t.Error(got)
		}
	}
}
