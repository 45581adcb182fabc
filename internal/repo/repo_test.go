package repo

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestARootBehindALinkHasItsRealName(t *testing.T) {
	root := checkout(t, "labs/mine", map[string]string{"prod/main.tf": "", "labs/mine": "->../prod", "labs/own/main.tf": ""})
	for naming, want := range map[Naming]string{
		{Repository: "acme/infra"}:          "acme/infra/prod",
		{Workspace: "acme/infra/labs/mine"}: "acme/infra/prod",
		{Workspace: "acme/infra/prod"}:      "acme/infra/prod",
		{Workspace: "shop"}:                 "shop",
	} {
		if got := naming.Of(root).Workspace; got != want {
			t.Errorf("%+v gives %s", naming, got)
		}
	}
	var names []string
	for found, err := range root.finder.Find([]string{filepath.Join(root.Top, "labs")}, true) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, Naming{Workspace: "acme/infra/labs"}.Of(found).Workspace)
	}
	if got := fmt.Sprint(names); got != "[acme/infra/prod acme/infra/labs/own]" {
		t.Error(got)
	}
}

func TestCallersAreFoundHoweverTheySpellTheSource(t *testing.T) {
	call := func(source string) string { return "module \"m\" {\n source = " + source + "\n}\n" }
	root := checkout(t, ".", map[string]string{
		"modules/app/main.tf":  "",
		"modules/wrap/main.tf": call(`"../app"`),
		"prod/main.tf":         call(`"../modules/wrap"`),
		"staging/main.tf":      "locals {\n up = \"../modules\"\n}\n" + call(`"${local.up}/app"`),
		"unit/terragrunt.hcl":  "terraform {\n source = \"../modules//app\"\n}\n",
		"open/main.tf":         "variable \"which\" {}\n" + call(`"../modules/${var.which}"`),
		"chosen/main.tf":       "variable \"which\" {\n default = \"db\"\n}\n" + call(`"../modules/${var.which}"`),
		"remote/main.tf":       call(`"acme/vpc/aws"`),
	})
	unknown, _ := root.UnknownCallers()
	users, _ := root.RootsUsing("modules/app")
	var dirs []string
	for _, user := range users {
		dirs = append(dirs, user.Dir)
	}
	const want = "[{chosen false} {open false}] [prod staging unit]"
	if got := fmt.Sprint(unknown, dirs); got != want {
		t.Error(got)
	}
}
