package backend

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
)

func TestSecretsAreLeftOutAndTheRestIsKept(t *testing.T) {
	cases := []struct {
		backend, file string
		origin        Origin
		want          string
		withheld      []string
	}{
		{"consul", "path = \"a\"\nhttp_auth = \"u:p\"", Public, `{ path = "a" }`, []string{"http_auth"}},
		{"gcs", "kms_encryption_key = \"k\"\nencryption_key = \"s\"", Private, `{ kms_encryption_key = "k" }`, []string{"encryption_key"}},
		{"s3", "\ufeffskip_credentials_validation = true\r\n", Private, `{ skip_credentials_validation = true }`, nil},
		{"s3", `assume_role = { role_arn = "r", external_id = "s" }`, Public, `{ assume_role = { role_arn = "r" } }`, []string{"assume_role.external_id"}},
		{"s3", `assume_role = [{ role_arn = "r", external_id = "s" }]`, Private, `{ assume_role = [{ role_arn = "r" }] }`, []string{"assume_role.external_id"}},
		{"s3", `assume_role = "{external_id=s}"`, Private, `{}`, []string{"assume_role"}},
		{"s3", `endpoints = { s3 = "https://u:p@s3.example:9000" }`, Private, `{ endpoints = { s3 = "https://s3.example:9000" } }`, []string{"endpoints"}},
		{"s3", `https_proxy = "u:p@proxy:3128"`, Private, `{ https_proxy = "proxy:3128" }`, []string{"https_proxy"}},
		{"s3", `key = "teams/a@b/state"`, Private, `{ key = "teams/a@b/state" }`, nil},
		{"http", `address = "https://u:p/w@d@states.example/a"`, Private, `{ address = "https://states.example/a" }`, []string{"address"}},
		{"http", `address = "https://states.example:8443/a@b"`, Private, `{ address = "https://states.example:8443/a@b" }`, nil},
		{"http", `address = "https://states.example/?sig=s&access_token=t&ref=main"`, Public, `{ address = "https://states.example/?ref=main" }`, []string{"address"}},
		{"s3", `newer = "x"`, Private, `{}`, []string{"newer"}},
		{"s3", `newer = "x"`, Public, `{ newer = "x" }`, nil},
		{"unheard-of", `path = "x"`, Private, `{}`, []string{"path"}},
	}
	for _, c := range cases {
		name := filepath.Join(t.TempDir(), "backend.hcl")
		if err := os.WriteFile(name, []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		arguments, err := ReadFlag(name)
		if err != nil {
			t.Fatal(err)
		}
		kept, withheld := arguments.WithoutSecrets(c.backend, c.origin)
		got := strings.Join(strings.Fields(string(hclwrite.TokensForValue(cty.ObjectVal(kept)).Bytes())), " ")
		if got != c.want || !slices.Equal(withheld, c.withheld) {
			t.Errorf("%s %s: got %s without %q, want %s without %q", c.backend, c.file, got, withheld, c.want, c.withheld)
		}
	}
}

func TestWhatFindsAStateIsListedAsSafe(t *testing.T) {
	for name, known := range catalog.Backends() {
		for _, argument := range slices.Concat(known.Required, known.Given, strings.Fields(known.Location)) {
			if !slices.Contains(known.Safe, argument) {
				t.Errorf("%s: %s would be left out of the new root", name, argument)
			}
		}
		for _, argument := range known.Secret {
			if slices.Contains(known.Safe, argument) {
				t.Errorf("%s: %s is both safe and secret", name, argument)
			}
		}
	}
}
