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

func everything(addr.Resource) bool { return true }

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
