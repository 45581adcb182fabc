package local

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/proof"
)

func save(t *testing.T, name, content string) string {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestAStateIsFoundAmongWhatHooksPrint(t *testing.T) {
	for output, want := range map[string]string{
		"warning\n{\"from\": \"a hook\"}\n{\n \"lineage\": \"l\"\n}\ndone\n": "{\n \"lineage\": \"l\"\n}\n",
		"{\"from\": \"a hook\"}\n":     "",
		"{\"version\": 4, \"lineage\"": "{\"version\": 4, \"lineage\"",
	} {
		if got := string(document([]byte(output), "lineage")); got != want {
			t.Errorf("%q gave %q", output, got)
		}
	}
}

func TestAnOverlayNeverWritesThroughALink(t *testing.T) {
	users := save(t, filepath.Join(t.TempDir(), "main.tf"), "the user's")
	link := filepath.Join(t.TempDir(), "main.tf")
	if err := os.Symlink(users, link); err != nil {
		t.Fatal(err)
	}
	files := overlay{link: []byte("edited")}
	err := files.during(func() error {
		if content, _ := os.ReadFile(users); string(content) != "the user's" {
			t.Errorf("the user's file holds %q", content)
		}
		return os.WriteFile(link, []byte("as init left it"), 0o600)
	})
	if restored, _ := os.ReadFile(link); err != nil || string(restored) != "the user's" || string(files[link]) != "as init left it" {
		t.Errorf("the copy holds %q, and the overlay %q: %v", restored, files[link], err)
	}
}

func TestATwinInJSONGetsItsOwnValues(t *testing.T) {
	dir := t.TempDir()
	save(t, filepath.Join(dir, "a.tfvars.json"), "\ufeff{\"kept\": 12345678901234567890123, \"dropped\": 1}")
	twin := manifest.Copy{From: "a.tfvars.json", Set: map[string]string{"state": `{ key = "a" }`}, Drop: []string{"dropped"}}
	content, err := contentOf(dir, twin)
	if got := strings.Join(strings.Fields(string(content)), ""); err != nil || got != `{"kept":12345678901234567890123,"state":{"key":"a"}}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTheUsersBackendFlagsDoNotReachAnOverriddenBackend(t *testing.T) {
	got := withoutBackendFlags([]string{"-backend-config=a.hcl", "-upgrade", "--backend-config", "key=a", "-plugin-dir=p"})
	if !slices.Equal(got, []string{"-upgrade", "-plugin-dir=p"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheNewRootMustReadTheStateThatIsSplit(t *testing.T) {
	cluster, _ := backend.Initialised([]byte(`{"backend": {"type": "s3", "config": {"bucket": "prod", "key": "eks", "profile": null}}}`))
	p := &Planner{Root: manifest.Root{Reader: "reader"}, Cluster: cluster, OldWorkspace: "default"}
	for values, isRight := range map[string]bool{
		`{"backend": "s3", "workspace": null, "config": {"bucket": "prod", "key": "eks", "profile": "reader"}}`: true,
		`{"backend": "s3", "workspace": "default", "config": {"bucket": "staging", "key": "eks"}}`:              false,
		`{"backend": "s3", "workspace": "blue", "config": {"bucket": "prod", "key": "eks"}}`:                    false,
	} {
		plan := &proof.Plan{RemoteStates: map[string]jsontext.Value{"reader": jsontext.Value(values)}}
		if err := p.checkReader(plan); (err == nil) != isRight {
			t.Errorf("%s: %v", values, err)
		}
	}
}

func TestAUnitsStateIsReadWithoutItsDependenciesOutputs(t *testing.T) {
	dir := t.TempDir()
	name := save(t, filepath.Join(dir, unitFile), `include "root" { path = "../root.hcl" }
dependency "cluster" { config_path = "../eks" }
generate "provider" { contents = dependency.cluster.outputs.host }
generate "backend" { contents = "backend" }
inputs = { host = dependency.cluster.outputs.host }
`)
	files := overlay{}
	err := files.keepOnlyBackend(dir, false)
	if want := "include \"root\" { path = \"../root.hcl\" }\ngenerate \"backend\" { contents = \"backend\" }\n"; err != nil || string(files[name]) != want {
		t.Errorf("got %s, %v", files[name], err)
	}
}
