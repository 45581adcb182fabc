// Package state reads and writes Terraform's state file, and moves objects between two
// of them. It interprets only addresses and IDs, and keeps every other field as it is.
package state

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/addr"
)

// version is the format that Terraform has written since 0.12, and OpenTofu always.
const version = 4

// File is a state. It never changes; its methods return new ones.
type File struct {
	Lineage string
	Serial  int64
	Outputs Outputs
	Objects []Object
	// header holds the other fields.
	header fields
	// parsed is the content that the file was read from, if it was.
	parsed []byte
}

// Outputs holds the root's outputs by name, each as the state spells it.
type Outputs map[string]jsontext.Value

type fields map[string]jsontext.Value

type fileJSON struct {
	Version   int            `json:"version"`
	Serial    int64          `json:"serial"`
	Lineage   string         `json:"lineage"`
	Outputs   Outputs        `json:"outputs"`
	Resources []resourceJSON `json:"resources"`
	Rest      fields         `json:",embed"` //nolint:staticcheck // The linter predates this option.
}

type resourceJSON struct {
	Module    addr.ModuleInstance `json:"module,omitempty"`
	Mode      addr.Mode           `json:"mode"`
	Type      string              `json:"type"`
	Name      string              `json:"name"`
	Rest      fields              `json:",embed"` //nolint:staticcheck // The linter predates this option.
	Instances []instanceJSON      `json:"instances"`
}

type instanceJSON struct {
	IndexKey jsontext.Value `json:"index_key,omitzero"`
	Deposed  string         `json:"deposed,omitempty"`
	Rest     fields         `json:",embed"` //nolint:staticcheck // The linter predates this option.
}

// Parse reads a state. It returns nil for no content, which is a backend without one.
// An error never quotes the content.
func Parse(content []byte) (*File, error) {
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, nil
	}
	var head struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(content, &head) != nil || head.Version == 0 {
		return nil, errors.New("it is not a state file, or it is encrypted")
	}
	if head.Version != version {
		return nil, fmt.Errorf("it has version %d of the state's format, and plangate knows only version %d",
			head.Version, version)
	}
	var decoded fileJSON
	if json.Unmarshal(content, &decoded) != nil {
		return nil, errors.New("it does not have the form of a state file")
	}
	f := &File{
		Lineage: decoded.Lineage, Serial: decoded.Serial, Outputs: decoded.Outputs, header: decoded.Rest, parsed: content,
	}
	for _, resource := range decoded.Resources {
		for _, instance := range resource.Instances {
			object, err := newObject(resource, instance)
			if err != nil {
				return nil, err
			}
			f.Objects = append(f.Objects, object)
		}
	}
	return f, nil
}

// Encode returns the file's content, which for a parsed file is what it was parsed from.
func (f *File) Encode() ([]byte, error) {
	if f.parsed != nil {
		return f.parsed, nil
	}
	encoded := fileJSON{Version: version, Serial: f.Serial, Lineage: f.Lineage, Outputs: f.Outputs, Rest: f.header}
	indexes := map[addr.Instance]int{}
	for _, object := range f.Objects {
		resource := addr.Instance{Module: object.Address.Module, Resource: object.Address.Resource}
		index, isKnown := indexes[resource]
		if !isKnown {
			index = len(encoded.Resources)
			indexes[resource] = index
			encoded.Resources = append(encoded.Resources, resourceJSON{
				Module: resource.Module, Mode: resource.Mode, Type: resource.Type, Name: resource.Name, Rest: object.resource,
			})
		}
		encoded.Resources[index].Instances = append(encoded.Resources[index].Instances, object.instance)
	}
	slices.SortFunc(encoded.Resources, func(a, b resourceJSON) int {
		return cmp.Or(cmp.Compare(a.Module, b.Module), cmp.Compare(a.Mode, b.Mode),
			cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name))
	})
	content, err := json.Marshal(encoded, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(content, '\n'), err
}

// With returns the file with other objects and outputs.
func (f *File) With(objects []Object, outputs Outputs) *File {
	return &File{Lineage: f.Lineage, Serial: f.Serial, Outputs: outputs, Objects: objects, header: f.header}
}

// Next returns the file as the version that follows it.
func (f *File) Next() *File {
	next := f.With(f.Objects, f.Outputs)
	next.Serial++
	return next
}

// Blank returns a state of a lineage that holds nothing, for the version of Terraform that wrote f.
func (f *File) Blank(lineage string, serial int64) *File {
	header := fields{}
	if written, isSet := f.header["terraform_version"]; isSet {
		header["terraform_version"] = written
	}
	return &File{Lineage: lineage, Serial: serial, header: header}
}

// IsBlank reports whether there is no state, or one with no object and no output.
func (f *File) IsBlank() bool { return f == nil || len(f.Objects)+len(f.Outputs) == 0 }

// Managed returns the objects that are not data sources. The file may be nil.
func (f *File) Managed() []Object {
	if f == nil {
		return nil
	}
	return Managed(f.Objects)
}

// IsSameVersion reports whether two reads of a state show no write between them. Either may be nil.
func (f *File) IsSameVersion(other *File) bool {
	if f.IsBlank() && other.IsBlank() {
		return true
	}
	return f != nil && other != nil && f.Lineage == other.Lineage && f.Serial == other.Serial && f.HoldsSame(other)
}

// HoldsSame reports whether two states have objects at the same addresses with the same IDs,
// and outputs of the same names.
func (f *File) HoldsSame(other *File) bool {
	sameName := func(jsontext.Value, jsontext.Value) bool { return true }
	hasSameOutputs := maps.EqualFunc(f.Outputs, other.Outputs, sameName)
	return hasSameOutputs && maps.Equal(identities(f.Objects), identities(other.Objects))
}
