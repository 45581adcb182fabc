package fix_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const namedContext = `
  config_path    = "~/.kube/config"
  config_context = "gke_orchard_europe-west1_shop"
`

func TestAScanDoesNotCheckEveryRootThatSharesAFix(t *testing.T) {
	module := `provider "kubernetes" { ` + namedContext + " }\nresource \"kubernetes_namespace_v1\" \"shop\" {}\n"
	files := []txtar.File{{Name: "modules/shop/main.tf", Data: []byte(module)}}
	for i := range 8 {
		call := `module "shop" { source = "../modules/shop" }` + "\n"
		files = append(files, txtar.File{Name: fmt.Sprintf("site%d/main.tf", i), Data: []byte(call)})
	}
	checkOut(t, files)
	output, _, _ := run("scan", "-o", "sarif", "site0")
	if !strings.Contains(output, "if it is right for all the roots") || strings.Contains(output, `"fixes"`) {
		t.Errorf("want an offer with a condition, and no edit:\n%s", output)
	}
	if _, account, code := run("fix", "site0"); code != 0 {
		t.Errorf("the command must still check them all, and fix the module:\n%s", account)
	}
}

func TestAScanDraftsALimitedNumberOfFixes(t *testing.T) {
	var code strings.Builder
	for i := range 26 {
		fmt.Fprintf(&code, "provider \"kubernetes\" {\nalias = \"p%d\"\n%s\n}\n", i, namedContext)
		fmt.Fprintf(&code, "resource \"kubernetes_namespace_v1\" \"n%d\" { provider = kubernetes.p%d }\n", i, i)
	}
	checkOut(t, []txtar.File{{Name: "main.tf", Data: []byte(code.String())}})
	output, _, _ := run("scan")
	failures := strings.Count(output, "FAIL - ")
	if offers := strings.Count(output, "plangate fix"); failures != 26 || offers != 24 {
		t.Errorf("%d failures, and %d offers", failures, offers)
	}
}
