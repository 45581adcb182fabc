package trace_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/trace"
)

// node is the part of JSON Schema that the facts' schema uses.
type node struct {
	Ref         string           `json:"$ref"`
	Type        string           `json:"type"`
	Required    []string         `json:"required"`
	Properties  map[string]*node `json:"properties"`
	Items       *node            `json:"items"`
	Values      json.RawMessage  `json:"additionalProperties"`
	Definitions map[string]*node `json:"definitions"`
}

// comparison walks the facts' Go types beside their schema, and collects the keys.
type comparison struct {
	*testing.T
	definitions map[string]*node
	keys        map[string]bool
}

func compareWithSchema(t *testing.T) map[string]bool {
	t.Helper()
	content, err := os.ReadFile("../../schema/facts.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema node
	if err := json.Unmarshal(content, &schema); err != nil {
		t.Fatal(err)
	}
	c := comparison{t, schema.Definitions, map[string]bool{}}
	c.compare("facts", reflect.TypeFor[trace.Facts](), &schema)
	return c.keys
}

var jsonTypes = map[reflect.Kind]string{
	reflect.Bool: "boolean", reflect.Int: "integer", reflect.String: "string",
	reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
}

func (c comparison) compare(path string, goType reflect.Type, schema *node) {
	if schema.Ref != "" {
		schema = c.definitions[strings.TrimPrefix(schema.Ref, "#/definitions/")]
	}
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if want := jsonTypes[goType.Kind()]; schema.Type != want {
		c.Fatalf("%s: the schema has type %q, want %q", path, schema.Type, want)
	}
	switch schema.Type {
	case "array":
		c.compare(path+"[]", goType.Elem(), schema.Items)
	case "object":
		if goType.Kind() == reflect.Struct {
			c.compareFields(path, goType, schema)
			return
		}
		var values node
		if err := json.Unmarshal(schema.Values, &values); err != nil {
			c.Fatalf("%s: %v", path, err)
		}
		c.compare(path+"[]", goType.Elem(), &values)
	}
}

func (c comparison) compareFields(path string, goType reflect.Type, schema *node) {
	count := 0
	for _, field := range reflect.VisibleFields(goType) {
		key, omitted, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || key == "-" {
			continue
		}
		count++
		c.keys[key] = true
		if schema.Properties[key] == nil {
			c.Fatalf("%s: the schema lacks %q", path, key)
		}
		if slices.Contains(schema.Required, key) != (omitted == "") {
			c.Errorf("%s.%s: the schema must require exactly the keys that are never left out", path, key)
		}
		c.compare(path+"."+key, field.Type, schema.Properties[key])
	}
	if count != len(schema.Properties) {
		c.Errorf("%s: the schema has %d keys, and the facts have %d", path, len(schema.Properties), count)
	}
}

// opa check does not look inside a map such as connections, where a misspelt
// key or role would make a rule that never fires.
func TestTheSchemaDescribesTheFactsAndEveryKeyThatARuleReads(t *testing.T) {
	known := compareWithSchema(t)
	for _, role := range catalog.Builtin().Roles {
		known[string(role.Name)] = true
	}
	modules := policyModules(t)
	for _, module := range modules {
		// The rules also read each other, and objects of their own making.
		for _, rule := range module.Rules {
			known[rule.Head.Ref()[0].String()] = true
		}
		ast.WalkTerms(module, func(term *ast.Term) bool {
			if object, ok := term.Value.(ast.Object); ok {
				object.Foreach(func(key, _ *ast.Term) { known[strings.Trim(key.String(), `"`)] = true })
			}
			return false
		})
	}
	for _, module := range modules {
		for _, rule := range module.Rules {
			ast.WalkRefs(rule, func(ref ast.Ref) bool {
				if ast.BuiltinMap[ref.String()] != nil || ref.HasPrefix(ast.DefaultRootRef) {
					return false
				}
				for _, step := range ref[1:] {
					if key, ok := step.Value.(ast.String); ok && !known[string(key)] {
						t.Errorf("%s: no fact or role is called %s", step.Location, key)
					}
				}
				return false
			})
		}
	}
}

func policyModules(t *testing.T) []*ast.Module {
	t.Helper()
	policies := os.DirFS("../../policies")
	var modules []*ast.Module
	err := fs.WalkDir(policies, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".rego") || strings.HasSuffix(path, "_test.rego") {
			return err
		}
		content, err := fs.ReadFile(policies, path)
		if err != nil {
			return err
		}
		module, err := ast.ParseModule(path, string(content))
		modules = append(modules, module)
		return err
	})
	if err != nil || len(modules) == 0 {
		t.Fatalf("found no rules: %v", err)
	}
	return modules
}
