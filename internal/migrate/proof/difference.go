package proof

import (
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Path leads to a value in a resource, such as ["metadata"][0]["name"].
type Path string

// Digest stands for a planned value.
type Digest string

// unknown is a value that is known only after an apply, or that no two plans agree on.
const unknown Digest = "unknown"

// Difference is a change that a plan would make to one object.
type Difference struct {
	Address string         `json:"address"`
	Deposed string         `json:"deposed,omitempty"`
	Actions tfjson.Actions `json:"actions"`
	// Values holds what each value that changes would become.
	Values map[Path]Digest `json:"values"`
}

// String names the object, the action and the attributes. It names no key below them, which may be a secret.
func (d Difference) String() string {
	var actions, attributes []string
	for _, action := range d.Actions {
		actions = append(actions, string(action))
	}
	summary := d.Address + ": " + strings.Join(actions, " and ")
	if !d.Actions.Update() && !d.Actions.Replace() {
		return summary
	}
	for path, value := range d.Values {
		quoted, _ := strconv.QuotedPrefix(strings.TrimPrefix(string(path), "["))
		name, _ := strconv.Unquote(quoted)
		// A replacement makes every computed attribute unknown, and those are not its cause.
		if value != unknown || d.Actions.Update() {
			attributes = append(attributes, name)
		}
	}
	slices.Sort(attributes)
	switch {
	case len(attributes) > 0:
		return summary + " (" + strings.Join(slices.Compact(attributes), ", ") + ")"
	case d.Actions.Update():
		return summary + " (only in what is marked sensitive)"
	}
	return summary
}

// Baseline holds the differences that the old code already has.
type Baseline []Difference

type object struct{ address, deposed string }

func (b Baseline) byObject() map[object]Difference {
	all := map[object]Difference{}
	for _, d := range b {
		all[object{d.Address, d.Deposed}] = d
	}
	return all
}

// Added returns the differences that the baseline does not have. Of one that it has in
// part, only the other values are returned. before gives an object's address in the old code.
func (b Baseline) Added(differences []Difference, before func(address string) string) (added []Difference) {
	known := b.byObject()
	for _, d := range differences {
		earlier, isKnown := known[object{before(d.Address), d.Deposed}]
		isMilder := earlier.Actions.Replace() && d.Actions.Update()
		if !isKnown || (!isMilder && !slices.Equal(earlier.Actions, d.Actions)) {
			added = append(added, d)
			continue
		}
		others := map[Path]Digest{}
		for path, value := range d.Values {
			if !earlier.allows(path, value) {
				others[path] = value
			}
		}
		if len(others) > 0 {
			d.Values = others
			added = append(added, d)
		}
	}
	return added
}

func (d Difference) allows(path Path, value Digest) bool {
	if d.Values[path] == value {
		return true
	}
	// Each step ends with a bracket, so this tries every value that holds this one.
	for end := len(path); end >= 0; end-- {
		endsAtStep := end == 0 || path[end-1] == ']'
		if endsAtStep && d.Values[path[:end]] == unknown {
			return true
		}
	}
	return false
}

// Has reports whether the baseline changes an object in any way.
func (b Baseline) Has(address string) bool {
	return slices.ContainsFunc(b, func(d Difference) bool { return d.Address == address })
}

// Repeated returns the baseline as a second plan of the same code shows it to be. A value
// on which the two disagree, such as a time, may be anything.
func (b Baseline) Repeated(second []Difference) Baseline {
	again := Baseline(second).byObject()
	var repeated Baseline
	for _, d := range b {
		values := map[Path]Digest{}
		for path, value := range d.Values {
			values[path] = value
			if other, isSet := again[object{d.Address, d.Deposed}].Values[path]; isSet && other != value {
				values[path] = unknown
			}
		}
		d.Values = values
		repeated = append(repeated, d)
	}
	return repeated
}
