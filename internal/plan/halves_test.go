package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

func keepClusters(resource addr.Resource, occasion model.Occasion) bool {
	deleted := occasion == model.WhenDeleted
	return deleted || strings.HasSuffix(resource.Type, "_cluster")
}

func fileOf(content string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))
}

// wholeRoot compares everything in two roots, the parts that are decoded on demand too.
var wholeRoot = cmp.Options{
	cmp.Transformer("body", func(lazy func() model.Object) (body model.Object) {
		if lazy != nil {
			body = lazy()
		}
		return body
	}),
	cmp.Transformer("value", func(lazy func() model.Expr) model.Expr { return lazy() }),
	cmp.Comparer(func(a, b model.References) bool { return reflect.DeepEqual(a, b) }),
	cmp.Comparer(func(a, b cty.Type) bool { return reflect.DeepEqual(a, b) }),
}

func TestACutAnywhereGivesTheSamePlanOrNone(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/cases/*/*.json")
	beforeObject := regexp.MustCompile(`\}\s*(,)\s*\{`)
	cuts := 0
	for i, path := range paths {
		content, _ := os.ReadFile(path)
		var members map[string]json.RawMessage
		if err := json.Unmarshal(content, &members); err != nil {
			t.Fatal(path, err)
		}
		// Sorting the keys moves every section to the other half.
		if i%2 == 0 {
			content, _ = json.Marshal(members)
		}
		want, err := Read(bytes.NewReader(content), keepClusters)
		if err != nil {
			t.Fatal(path, err)
		}
		for _, match := range beforeObject.FindAllSubmatchIndex(content, -1) {
			got := readCutAt(fileOf(string(content)), int64(match[2]), keepClusters)
			if got == nil {
				continue
			}
			cuts++
			if !cmp.Equal(want[0], got, wholeRoot) {
				t.Fatalf("%s, cut at %d: %s", path, match[2], cmp.Diff(want[0], got, wholeRoot))
			}
		}
	}
	if cuts < len(paths) || cuts == 0 {
		t.Errorf("only %d cuts were usable in %d plans", cuts, len(paths))
	}
}

// manyChanges returns more than smallestToCut of changes.
func manyChanges(action string) string {
	changes := make([]string, 1500)
	for i := range changes {
		const format = `{"address":"t.n%d","change":{"actions":[%q],"before":{"text":%q}}}`
		changes[i] = fmt.Sprintf(format, i, action, strings.Repeat("x", 1000))
	}
	return "[" + strings.Join(changes, ",") + "]"
}

func TestALargeFileGivesWhatItsStreamGives(t *testing.T) {
	changes := `"resource_changes":` + manyChanges("update")
	plain := `{"format_version":"1.2",` + changes + `,"errored":true}`
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(plain), "", "  "); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		content  string
		inHalves bool
	}{
		"plain":             {plain, true},
		"indented":          {indented.String(), true},
		"byte order mark":   {"\ufeff" + plain + "\r\n", true},
		"mostly drift":      {`{"resource_drift":` + manyChanges("delete") + `,"resource_changes":[]}`, false},
		"drift at the end":  {`{"resource_changes":[],"resource_drift":` + manyChanges("delete") + `}`, false},
		"changes in values": {`{"resource_changes":[{"address":"t.n","change":{"after":` + manyChanges("delete") + `}}]}`, false},
		"a key twice":       {`{"complete":true,` + changes + `,"complete":false}`, false},
		"a plan before":     {`{"resource_changes":[],"errored":true}` + plain, false},
		"a plan after":      {plain + `{"resource_changes":[]}`, false},
		"in a list":         {"[" + plain + "]", false},
		"cut off":           {plain[:len(plain)-1], false},
		"text after":        {plain + "done", false},
		"broken early":      {strings.Replace(plain, `"t.n7",`, `"t.n7"`, 1), false},
		"broken late":       {strings.Replace(plain, `"t.n1400",`, `"t.n1400"`, 1), false},
		"a later format":    {`{` + changes + `,"format_version":"2.0"}`, false},
	} {
		want, wantErr := Read(strings.NewReader(c.content), keepClusters)
		got, gotErr := Read(fileOf(c.content), keepClusters)
		if !cmp.Equal(want, got, wholeRoot) || fmt.Sprint(wantErr) != fmt.Sprint(gotErr) {
			t.Errorf("%s: the file gives %d plans and %v, the stream %d and %v", name, len(got), gotErr, len(want), wantErr)
		}
		if inHalves := readInHalves(fileOf(c.content), keepClusters) != nil; inHalves != c.inHalves {
			t.Errorf("%s: read in halves is %t", name, inHalves)
		}
	}
}
