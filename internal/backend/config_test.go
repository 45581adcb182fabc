package backend

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheDeclaredBackendIsTheOneThatInitWouldUse(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a_override.tf": "\ufeffterraform {\r\n  backend \"s3\" {\r\n    key = \"eks\"\r\n  }\r\n}\r\n",
		"main.tf":       "terraform {\n  backend \"gcs\" {}\n}\n",
		"prod.json":     `{"bucket": "prod", "key": "from the file"}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	partial, err := Declared(dir, nil)
	if err != nil || !partial.IsPartial() {
		t.Errorf("%v is not partial: %v", partial, err)
	}
	whole, err := Declared(dir, []string{filepath.Join(dir, "prod.json"), "key=a=b"})
	if got := whole.Place("blue"); err != nil || whole.IsPartial() || got != "s3 bucket=prod key=a=b workspace=blue" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAPlaceTellsStatesApartAndHoldsNoSecret(t *testing.T) {
	seen := map[string]bool{}
	for _, saved := range []string{
		`"type": "pg", "config": {"conn_str": "postgres://u:planted@prod/db"}`,
		`"type": "pg", "config": {"conn_str": "postgres://u:planted@staging/db"}`,
		`"type": "http", "config": {"address": "https://u:planted@states.example/a", "password": "planted"}`,
		`"type": "s3", "config": {"bucket": "b", "key": "k", "endpoints": {"s3": "https://one.example", "iam": null}}`,
		`"type": "s3", "config": {"bucket": "b", "key": "k", "endpoints": {"s3": "https://two.example", "iam": null}}`,
		`"type": "unheard-of", "config": {"secret": "planted"}`,
	} {
		config, _ := Initialised([]byte(`{"backend": {` + saved + `}}`))
		place := config.Place(DefaultWorkspace)
		if seen[place] || strings.Contains(place, "planted") {
			t.Errorf("%s is %s", saved, place)
		}
		seen[place] = true
	}
}
