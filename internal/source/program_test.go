package source

import "testing"

func TestTheLockFileDecidesBetweenPinnedPrograms(t *testing.T) {
	const (
		both     = "terraform 1.5.7\nopentofu 1.11.2\n"
		tofuLock = `provider "registry.opentofu.org/hashicorp/aws" {}`
	)
	for _, c := range []struct {
		files map[string]string
		want  Program
	}{
		{map[string]string{"app/main.tf": ""}, Program{}},
		{map[string]string{".opentofu-version": "v1.9.0\n"}, Program{true, "1.9.0"}},
		{map[string]string{".opentofu-version": "1.9.0", "app/.terraform-version": "1.5.7"}, Program{false, "1.5.7"}},
		{map[string]string{".tool-versions": both, "app/.terraform.lock.hcl": tofuLock}, Program{true, "1.11.2"}},
		{map[string]string{".terraform-version": "1.5.7", "app/.terraform.lock.hcl": tofuLock}, Program{IsOpenTofu: true}},
	} {
		if got := ProgramOf(treeOf(t, c.files), "app"); got != c.want {
			t.Errorf("%v: %+v", c.files, got)
		}
	}
}
