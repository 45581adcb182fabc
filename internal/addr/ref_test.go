package addr_test

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/addr"
)

func TestAReferenceNamesItsSubject(t *testing.T) {
	for _, c := range []struct {
		text          string
		kind          addr.RefKind
		subject, rest string
	}{
		{"var.a.b", addr.VariableRef, "var.a", ".b"},
		{`local.a["x.y"]`, addr.LocalRef, "local.a", ".x.y"},
		{"module.m[0].out", addr.ModuleRef, "module.m", ".0.out"},
		{"t.n.id", addr.ResourceRef, "t.n", ".id"},
		{"resource.t.n.id", addr.ResourceRef, "t.n", ".id"},
		{"resource.data.n.id", addr.ResourceRef, "data.n", ".id"},
		{"data.t.n[1]", addr.ResourceRef, "data.t.n", ".1"},
		{"ephemeral.t.n.token", addr.ResourceRef, "ephemeral.t.n", ".token"},
		{"action.t.n", addr.ResourceRef, "action.t.n", ""},
		{"path.module", addr.PathRef, "path.module", ""},
		{"tofu.workspace", addr.RunRef, "tofu.workspace", ""},
		{"each.value.host", addr.InstanceRef, "each.value", ".host"},
		{"self.id", addr.InstanceRef, "self", ".id"},
		{"var", addr.UnknownRef, "var", ""},
		{`local["a"]`, addr.UnknownRef, "local", ".a"},
		{"data.t", addr.UnknownRef, "data", ".t"},
		{"lazy.a.b", addr.UnknownRef, "lazy", ".a.b"},
		{"", addr.UnknownRef, "", ""},
	} {
		ref := addr.ParseRef(addr.ParseTraversal(c.text))
		if ref.Kind != c.kind || ref.Subject() != c.subject || ref.Rest.String() != c.rest {
			t.Errorf("%s is of kind %d, names %q and selects %q", c.text, ref.Kind, ref.Subject(), ref.Rest)
		}
	}
}

func TestATargetCoversWhatLiesInIt(t *testing.T) {
	resource := addr.ConfigResource{Module: "module.a.module.b", Resource: addr.Resource{Mode: addr.Managed, Type: "t", Name: "n"}}
	for written, want := range map[string]bool{
		" module.a":                    true,
		" module.a[0].module.b.t.n":    true,
		"module.a module.b":            true,
		"module.a.module.b t.n":        true,
		" module.a.module.b.t.another": false,
		" module.ab":                   false,
		" module.b":                    false,
		" t.n":                         false,
	} {
		from, text, _ := strings.Cut(written, " ")
		target, ok := addr.ParseTarget(addr.ParseTraversal(text))
		if !ok || target.Covers(addr.Module(from), resource) != want {
			t.Errorf("%q: parsed %t as %+v, want covering to be %t", written, ok, target, want)
		}
	}
}

func TestProviderSourcesDifferByHostAndNamespace(t *testing.T) {
	for text, want := range map[string]string{
		"HashiCorp/Helm": "hashicorp/helm",
		addr.TerraformRegistry + "/hashicorp/helm": "hashicorp/helm",
		addr.OpenTofuRegistry + "/hashicorp/helm":  "hashicorp/helm",
		addr.TerraformRegistry + "/-/helm":         "helm",
		"mirror.example.com/hashicorp/helm":        "mirror.example.com/hashicorp/helm",
		"helm":                                     "helm",
	} {
		if got := addr.ParseProviderSource(text); got.String() != want || got.Type != "helm" {
			t.Errorf("%s is %+v, want %s", text, got, want)
		}
	}
}
