package hcp

import (
	"os"
	"path/filepath"
	"testing"
)

func TestATokenInTheCLIConfigurationIsOnlyForItsHost(t *testing.T) {
	name := filepath.Join(t.TempDir(), "cli.tfrc")
	if err := os.WriteFile(name, []byte("credentials \"tfe.example:8443\" {\n  token = \"saved\"\n}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("TFE_TOKEN", "")
	t.Setenv("TF_CLI_CONFIG_FILE", name)
	if token, err := Token("https://tfe.example:8443"); token != "saved" {
		t.Errorf("got %q, %v", token, err)
	}
	if token, err := Token("https://other.example"); err == nil {
		t.Errorf("another host got %q", token)
	}
}
