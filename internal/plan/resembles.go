package plan

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/text"
)

// Resembles reports whether the input is a plan, or something that is passed in
// a plan's place by mistake, such as a state, a saved plan or a plan that is cut off.
// It stops at the first key that shows so. An error means that the input is not JSON.
func Resembles(r io.Reader) (bool, error) {
	buffered := bufio.NewReader(r)
	// A saved plan is a zip file whose first entry is called tfplan.
	head, _ := buffered.Peek(256)
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) && bytes.Contains(head, []byte("tfplan")) {
		return true, nil
	}
	dec := jsontext.NewDecoder(text.Reader(buffered), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		var err error
		switch kind := dec.PeekKind(); {
		case kind == '{':
			var found bool
			found, err = objectResembles(dec)
			if found {
				return true, nil
			}
		case kind == '[' && dec.StackDepth() > 0:
			err = dec.SkipValue()
		default:
			_, err = dec.ReadToken()
		}
		switch {
		case errors.Is(err, io.EOF) && dec.InputOffset() > 0:
			return false, nil
		case err != nil:
			return false, err
		}
	}
}

// IsHandWritten reports whether text that is not JSON is JSON with comments or
// trailing commas, as in a tsconfig.json, and has no trace of Terraform's output.
func IsHandWritten(content []byte) bool {
	opensAsJSON := regexp.MustCompile(`^\x{FEFF}?\s*(/[/*]|[{\[]\s*["{/])`)
	hasLiberty := regexp.MustCompile(`(^|\s)/[/*]|,\s*[}\]]`)
	hasTerraformKey := regexp.MustCompile(`"(format_version|planned_values|resource_changes|lineage|@level)"`)
	return opensAsJSON.Match(content) && !hasTerraformKey.Match(content) && hasLiberty.Match(content)
}

func objectResembles(dec *jsontext.Decoder) (bool, error) {
	s := newStream(dec)
	keys := map[string]bool{}
	for key := range s.object() {
		keys[string(key)] = true
		if hasTerraformKeys(keys) {
			return true, nil
		}
		s.skip()
	}
	isEmptyState := len(keys) == 1 && keys["format_version"]
	return isEmptyState, s.err
}

func hasTerraformKeys(keys map[string]bool) bool {
	isPlan := keys["planned_values"] || keys["resource_changes"] || keys["prior_state"] || keys["remote_plan_format"]
	isShown := keys["format_version"] && (keys["terraform_version"] || keys["values"] || keys["configuration"])
	isStateFile := keys["lineage"] && keys["version"]
	isEventStream := keys["@level"] || keys["@module"]
	return isPlan || isShown || isStateFile || isEventStream
}
