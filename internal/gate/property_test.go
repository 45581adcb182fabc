package gate_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"pgregory.net/rapid"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/runtask/fakehcp"
)

func seeded(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "400")
	}
	rapid.Check(t, property)
}

// judged lists the level and the rule of each finding.
func judged(t *rapid.T, plan []byte, files fs.FS) []string {
	g, subject := &gate.Gate{Settings: &settings.Settings{}}, gate.Subject{}
	if plan != nil {
		subject.Plan = bytes.NewReader(plan)
	} else {
		archive, _ := fakehcp.Pack(files)
		subject.Source = g.Archive(func() (io.Reader, error) { return bytes.NewReader(archive), nil }, "")
	}
	results, err := g.Check(t.Context(), subject)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, f := range results[0].Findings {
		found = append(found, string(f.Level)+" "+string(f.Rule))
	}
	return slices.Compact(found)
}

func blocksOf(files fstest.MapFS) (*hclwrite.File, []*hclwrite.Block) {
	file, _ := hclwrite.ParseConfig(files["main.tf"].Data, "", hcl.InitialPos)
	return file, file.Body().Blocks()
}

// Each edit changes the root's main.tf, and leaves its meaning alone.
var edits = map[string]func(t *rapid.T, files fstest.MapFS, fresh string){
	"rename": func(t *rapid.T, files fstest.MapFS, fresh string) {
		_, blocks := blocksOf(files)
		block := rapid.SampledFrom(blocks).Draw(t, "block")
		prefix, ok := map[string]string{"resource": "", "data": "data.", "module": "module.", "variable": "var."}[block.Type()]
		if labels := block.Labels(); ok {
			old, kind := strings.Join(labels, "."), strings.Join(labels[:len(labels)-1], "")
			source := regexp.MustCompile(`([^.\w])`+regexp.QuoteMeta(prefix+old)+`\b`).ReplaceAllString(string(files["main.tf"].Data), "${1}"+prefix+strings.TrimPrefix(kind+"."+fresh, "."))
			head := block.Type() + ` "` + strings.Join(labels, `" "`) + `"`
			files["main.tf"].Data = []byte(strings.Replace(source, head, strings.TrimSuffix(head, labels[len(labels)-1]+`"`)+fresh+`"`, 1))
		}
	},
	"reorder": func(t *rapid.T, files fstest.MapFS, _ string) {
		_, blocks := blocksOf(files)
		files["main.tf"].Data = nil
		for _, block := range rapid.Permutation(blocks).Draw(t, "order") {
			files["main.tf"].Data = append(files["main.tf"].Data, block.BuildTokens(nil).Bytes()...)
		}
	},
	"pass through locals": func(_ *rapid.T, files fstest.MapFS, fresh string) {
		file, blocks := blocksOf(files)
		locals, n := file.Body().AppendNewBlock("locals", nil).Body(), 0
		for _, block := range blocks {
			for name, attribute := range block.Body().Attributes() {
				if block.Type() == "provider" && name != "alias" && name != "version" || name == "name" && !bytes.Contains(attribute.BuildTokens(nil).Bytes(), []byte("each.")) {
					n++
					locals.SetAttributeRaw(fmt.Sprint(fresh, "_", n), attribute.Expr().BuildTokens(nil))
					block.Body().SetAttributeRaw(name, hclwrite.TokensForIdentifier(fmt.Sprint("local.", fresh, "_", n)))
				}
			}
		}
		files["main.tf"].Data = file.Bytes()
	},
	"add unrelated resources": func(_ *rapid.T, files fstest.MapFS, fresh string) {
		files["main.tf"].Data = fmt.Appendf(files["main.tf"].Data, "\nresource \"aws_ecs_cluster\" %[1]q { name = \"orchard\" }\ndata \"aws_ami\" %[1]q {}\n", fresh)
	},
	"wrap in a module": func(_ *rapid.T, files fstest.MapFS, fresh string) {
		for _, name := range slices.Collect(maps.Keys(files)) {
			files[fresh+"/"+name] = files[name]
			delete(files, name)
		}
		files["main.tf"] = &fstest.MapFile{Data: fmt.Appendf(nil, "module %[1]q {\n  source = \"./%[1]s\"\n}\n", fresh)}
	},
}

func TestRefactoringSourceNeverChangesAVerdict(t *testing.T) {
	roots, _ := filepath.Glob("../../testdata/cases/*/main.tf")
	seeded(t, func(t *rapid.T) {
		dir, files := os.DirFS(filepath.Dir(rapid.SampledFrom(roots).Draw(t, "case"))), fstest.MapFS{}
		_ = fs.WalkDir(dir, ".", func(name string, _ fs.DirEntry, err error) error {
			if content, _ := fs.ReadFile(dir, name); strings.HasSuffix(name, ".tf") {
				files[name] = &fstest.MapFile{Data: content}
			}
			return err
		})
		want := judged(t, nil, files)
		chosen := rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(edits))), 1, 4).Draw(t, "edits")
		for i, name := range chosen {
			edits[name](t, files, fmt.Sprint("fresh", i))
		}
		// This warning is about child modules by definition, so wrapping a root can add it.
		wrapped := slices.Contains(chosen, "wrap in a module")
		got := slices.DeleteFunc(judged(t, nil, files), func(f string) bool {
			return wrapped && f == "warn crossed-clusters" && !slices.Contains(want, f)
		})
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v\n%s", got, want, files["main.tf"].Data)
		}
	})
}

func TestRenamingAndPaddingAPlanNeverChangeAVerdict(t *testing.T) {
	plans, _ := filepath.Glob("../../testdata/cases/*/*.json")
	seeded(t, func(t *rapid.T) {
		plan, _ := os.ReadFile(rapid.SampledFrom(plans).Draw(t, "plan"))
		want := judged(t, plan, nil)
		for i, old := range []string{"main", "node_access", "settings", "orchard", "platform"} {
			fresh := rapid.SampledFrom([]string{old, "kubernetes_x", "data-", "module_", "é"}).Draw(t, old) + fmt.Sprint(i)
			plan = regexp.MustCompile(`\b`+old+`\b`).ReplaceAll(plan, []byte(fresh))
		}
		unrelated := strings.Repeat(`{"address": "aws_ecs_cluster.x", "change": {"actions": ["delete"], "before": {"name": "orchard3"}}},`, rapid.IntRange(0, 2).Draw(t, "padding"))
		plan = regexp.MustCompile(`("resource_changes":\s*\[)\s*\{`).ReplaceAll(plan, []byte("${1}"+unrelated+"{"))
		if got := judged(t, plan, nil); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
