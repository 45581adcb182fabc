package settings

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/text"
)

// Fault is one mistake in a settings file.
type Fault struct {
	// Position has no line if the mistake is in no one place.
	Position finding.Position
	Problem  string
}

func (f Fault) Error() string { return text.Line(f.Position.String() + ": " + f.Problem) }

// Faults is the error for a file that is refused. They are in the order of their lines.
type Faults []Fault

func (f Faults) Error() string {
	if len(f) == 1 {
		return f[0].Error()
	}
	return fmt.Sprintf("%s (and %s, which `plangate doctor --settings` lists)", f[0], text.Count(len(f)-1, "more fault"))
}

func at(node *yaml.Node, problem string) error {
	return Fault{Position: finding.Position{Line: node.Line}, Problem: problem}
}

// faultsIn takes apart what reading a file gave, which may be several errors in one.
func faultsIn(name string, err error) Faults {
	faults := flatten(err)
	for i := range faults {
		faults[i].Position.File = name
	}
	// A fault with no line may only follow from one that has.
	line := func(f Fault) int { return cmp.Or(f.Position.Line, math.MaxInt) }
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(line(a), line(b)) })
	return slices.Compact(faults)
}

func flatten(err error) Faults {
	var faults Faults
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			faults = append(faults, flatten(one)...)
		}
		return faults
	}
	if fault, ok := errors.AsType[Fault](err); ok {
		return Faults{fault}
	}
	messages := []string{err.Error()}
	if mismatches, ok := errors.AsType[*yaml.TypeError](err); ok {
		messages = mismatches.Errors
	}
	for _, message := range messages {
		faults = append(faults, reworded(message))
	}
	return faults
}

var (
	linePrefix   = regexp.MustCompile(`^(?:yaml: )?line (\d+): `)
	unknownField = regexp.MustCompile(`field (\S+) not found in type (\S+)`)
	goType       = regexp.MustCompile(`cannot unmarshal !!(\w+).* into .*`)
)

// reworded takes Go's types out of the YAML library's message.
func reworded(message string) Fault {
	var fault Fault
	if match := linePrefix.FindStringSubmatch(message); match != nil {
		fault.Position.Line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
	}
	message = strings.TrimPrefix(message, "yaml: ")
	if match := unknownField.FindStringSubmatch(message); match != nil {
		message = fmt.Sprintf("there is no field %q here%s", match[1], suggestField(match[2], match[1]))
	}
	fault.Problem = goType.ReplaceAllString(message, "a YAML $1 does not belong here")
	return fault
}

// suggestField finds the field that a name misspells, outside the catalogue.
func suggestField(typeName, name string) string {
	const mostEdits = 2
	types := []reflect.Type{reflect.TypeFor[file](), reflect.TypeFor[waiverEntry](), reflect.TypeFor[overrideEntry]()}
	for _, t := range types {
		for field := range t.Fields() {
			key := cmp.Or(field.Tag.Get("yaml"), strings.ToLower(field.Name))
			if t.String() == typeName && levenshtein.ComputeDistance(key, name) <= mostEdits {
				return "; did you mean " + key + "?"
			}
		}
	}
	return ""
}
