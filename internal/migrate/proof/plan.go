// Package proof reads the plans that migrate makes, and finds the differences that a
// split would cause. It keeps digests of a plan's values, and never the values.
package proof

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/migrate/state"
)

// Plan is what migrate needs of a plan.
type Plan struct {
	Differences []Difference
	// Outputs holds every output that the root declares, as a state spells it. One that is
	// null or not yet known has no content.
	Outputs state.Outputs
	// mentioned holds the resources that the plan has looked at.
	mentioned map[addr.ConfigResource]bool
	// RemoteStates holds the arguments of the root's terraform_remote_state data sources, by address.
	RemoteStates map[string]jsontext.Value
}

type planJSON struct {
	FormatVersion   string         `json:"format_version"`
	Errored         bool           `json:"errored"`
	ResourceChanges []resourceJSON `json:"resource_changes"`
	ResourceDrift   []resourceJSON `json:"resource_drift"`
	PlannedValues   struct {
		Outputs map[string]outputJSON `json:"outputs"`
	} `json:"planned_values"`
	PriorState struct {
		Values struct {
			RootModule struct {
				Resources []struct {
					Address string         `json:"address"`
					Type    string         `json:"type"`
					Values  jsontext.Value `json:"values"`
				} `json:"resources"`
			} `json:"root_module"`
		} `json:"values"`
	} `json:"prior_state"`
}

type resourceJSON struct {
	Address         string     `json:"address"`
	PreviousAddress string     `json:"previous_address"`
	Mode            addr.Mode  `json:"mode"`
	Deposed         string     `json:"deposed"`
	Change          changeJSON `json:"change"`
}

type changeJSON struct {
	Actions      tfjson.Actions `json:"actions"`
	Before       jsontext.Value `json:"before"`
	After        jsontext.Value `json:"after"`
	AfterUnknown jsontext.Value `json:"after_unknown"`
}

type outputJSON struct {
	Value     jsontext.Value `json:"value"`
	Type      jsontext.Value `json:"type"`
	Sensitive bool           `json:"sensitive,omitzero"`
}

// Read reads the JSON form of a plan. An error never quotes the content.
func Read(content []byte) (*Plan, error) {
	var decoded planJSON
	if json.Unmarshal(content, &decoded) != nil || decoded.FormatVersion == "" {
		return nil, errors.New("the plan is not in Terraform's JSON form")
	}
	if decoded.Errored {
		return nil, errors.New("the plan is marked as errored")
	}
	p := &Plan{Outputs: state.Outputs{}, RemoteStates: map[string]jsontext.Value{}}
	p.mention(slices.Concat(decoded.ResourceChanges, decoded.ResourceDrift))
	for _, resource := range decoded.ResourceChanges {
		if resource.Mode != addr.Managed || resource.Change.Actions.NoOp() {
			continue
		}
		d := Difference{
			Address: resource.Address, Deposed: resource.Deposed, Actions: resource.Change.Actions, Values: map[Path]Digest{},
		}
		d.compare("", resource.Change)
		p.Differences = append(p.Differences, d)
	}
	for name, output := range decoded.PlannedValues.Outputs {
		var err error
		if p.Outputs[name], err = output.inState(); err != nil {
			return nil, fmt.Errorf("the plan's output %s cannot be read", name)
		}
	}
	for _, resource := range decoded.PriorState.Values.RootModule.Resources {
		if resource.Type == "terraform_remote_state" {
			p.RemoteStates[resource.Address] = resource.Values
		}
	}
	return p, nil
}

func (p *Plan) mention(resources []resourceJSON) {
	p.mentioned = map[addr.ConfigResource]bool{}
	for _, resource := range resources {
		for _, address := range []string{resource.Address, resource.PreviousAddress} {
			instance, _ := addr.ParseInstance(address)
			p.mentioned[addr.ConfigResource{Module: instance.Module.Config(), Resource: instance.Resource}] = true
		}
	}
}

// Omitted returns the objects of a state whose resources the plan does not mention. It is
// then a targeted plan, or one of another state.
func (p *Plan) Omitted(planned *state.File) []state.Object {
	return slices.DeleteFunc(planned.Managed(), func(o state.Object) bool {
		return p.mentioned[addr.ConfigResource{Module: o.Address.Module.Config(), Resource: o.Address.Resource}]
	})
}

func (o outputJSON) inState() (jsontext.Value, error) {
	if o.Value == nil || o.Value.Kind() == 'n' {
		return nil, nil
	}
	// Terraform before 1.2 does not give the type.
	if o.Type == nil {
		implied, err := ctyjson.ImpliedType(o.Value)
		if err != nil {
			return nil, err
		}
		if o.Type, err = implied.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	return json.Marshal(o)
}

// compare records each value at or below a path that the change alters.
func (d *Difference) compare(path Path, change changeJSON) {
	if change.AfterUnknown.Kind() == 't' {
		d.Values[path] = unknown
		return
	}
	before := children(change.Before)
	after := children(change.After)
	unknowns := children(change.AfterUnknown)
	if len(before)+len(after)+len(unknowns) == 0 {
		if digest(change.Before) != digest(change.After) {
			d.Values[path] = digest(change.After)
		}
		return
	}
	seen := map[Path]bool{}
	for _, steps := range []map[Path]jsontext.Value{before, after, unknowns} {
		for step := range steps {
			if !seen[step] {
				seen[step] = true
				d.compare(path+step, changeJSON{Before: before[step], After: after[step], AfterUnknown: unknowns[step]})
			}
		}
	}
}

// children returns the parts of an object or a list, by the step to each.
func children(value jsontext.Value) map[Path]jsontext.Value {
	parts := map[Path]jsontext.Value{}
	switch value.Kind() {
	case '{':
		var members map[string]jsontext.Value
		_ = json.Unmarshal(value, &members)
		for name, member := range members {
			parts[Path("["+strconv.Quote(name)+"]")] = member
		}
	case '[':
		var items []jsontext.Value
		_ = json.Unmarshal(value, &items)
		for i, item := range items {
			parts[Path("["+strconv.Itoa(i)+"]")] = item
		}
	}
	return parts
}

func digest(value jsontext.Value) Digest {
	if value == nil {
		value = jsontext.Value("null")
	}
	sum := sha256.Sum256(value)
	return Digest(hex.EncodeToString(sum[:]))
}
