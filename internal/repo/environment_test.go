package repo

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/catalog"
)

// checkout writes a repository, and returns one of its folders. A file's content that starts with -> makes it a link.
func checkout(t *testing.T, dir string, files map[string]string) Root {
	t.Helper()
	top := t.TempDir()
	files[".git/HEAD"] = ""
	for name, content := range files {
		full := filepath.Join(top, name)
		err := os.MkdirAll(filepath.Dir(full), 0o700)
		if target, isLink := strings.CutPrefix(content, "->"); isLink && err == nil {
			err = os.Symlink(target, full)
		} else if err == nil {
			err = os.WriteFile(full, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := NewFinder(t.Context(), catalog.Builtin(), nil).Open(filepath.Join(top, dir))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestEnvironments(t *testing.T) {
	const (
		module = "terraform {\n backend \"s3\" {}\n}\nvariable \"size\" {}\nvariable \"region\" {}\n"
		size   = "size = 1\n"
		region = "region = \"eu\"\n"
		state  = "bucket = \"b\"\nkey = \"k\"\n" + region
	)
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"files that are loaded, samples, tests and strangers are none": {
			files: map[string]string{
				"a/app/terraform.tfvars": size, "a/app/x.auto.tfvars": size, "a/app/example.tfvars": size, "a/app/prod.tfvars.example": size,
				"a/app/prod.sample.tfvars": size, "a/app/tests/one.tfvars": size, "a/app/test/one.tfvars": size, "a/app/other.tfvars": "colour = 1",
				"a/app/examples/x/terraform.tfvars": size, "a/app/check/one.tfvars": size, "a/app/check/one.tftest.hcl": "", "loose.tfvars": size,
			},
		},
		"one file each, in either syntax": {
			files: map[string]string{"a/app/prod.tfvars": size, "a/app/config/test.tfvars.json": `{"size": 1}`, "a/app/config/dev.tfvars": "\ufeffregion = 1\r\n"},
			want:  []string{"dev [a/app/config/dev.tfvars] []", "prod [a/app/prod.tfvars] []", "test [a/app/config/test.tfvars.json] []"},
		},
		"a folder each, with the backend file beside it": {
			files: map[string]string{
				"a/app/env/prod/terraform.tfvars": size, "a/app/env/prod/secrets.tfvars": region, "a/app/env/prod/backend.tfvars": state,
				"a/app/env/test/eks.tfvars": size, "a/app/env/test/s3.tfbackend": state,
			},
			want: []string{
				"prod [a/app/env/prod/secrets.tfvars a/app/env/prod/terraform.tfvars] [a/app/env/prod/backend.tfvars]",
				"test [a/app/env/test/eks.tfvars] [a/app/env/test/s3.tfbackend]",
			},
		},
		"files in a folder that set the same variable are alternatives": {
			files: map[string]string{"a/app/env/prod/eu.tfvars": size, "a/app/env/prod/us.tfvars": size, "a/app/env/dev/eu.tfvars": size, "a/app/env/dev/us.tfvars": size},
			want: []string{
				"env/dev/eu [a/app/env/dev/eu.tfvars] []", "env/dev/us [a/app/env/dev/us.tfvars] []",
				"env/prod/eu [a/app/env/prod/eu.tfvars] []", "env/prod/us [a/app/env/prod/us.tfvars] []",
			},
		},
		"backend files go by name, and one that is left over is an environment": {
			files: map[string]string{
				"a/app/prod.tfvars": size, "a/app/pre_prod.tfvars": size, "a/app/backends/prod.hcl": state, "a/app/backend_pre_prod.conf": state,
				"a/app/lab.s3.tfbackend": state, "a/app/backend.hcl": "bucket = \"b\"",
			},
			want: []string{
				"lab [] [a/app/backend.hcl a/app/lab.s3.tfbackend]",
				"pre_prod [a/app/pre_prod.tfvars] [a/app/backend.hcl a/app/backend_pre_prod.conf]",
				"prod [a/app/prod.tfvars] [a/app/backend.hcl a/app/backends/prod.hcl]",
			},
		},
		"content tells a backend file from a var file": {
			files: map[string]string{"a/app/backend/prod.tfvars": size, "a/app/states/prod.tfvars": state, "a/app/eu.tfvars": region},
			want:  []string{"eu [a/app/eu.tfvars] []", "prod [a/app/backend/prod.tfvars] [a/app/states/prod.tfvars]"},
		},
		"a file that cannot be parsed counts": {
			files: map[string]string{"a/app/prod.tfvars": "size = {{ size }}"},
			want:  []string{"prod [a/app/prod.tfvars] []"},
		},
		"a module below keeps its own files": {
			files: map[string]string{"a/app/db/main.tf": module, "a/app/db/prod.tfvars": size, "a/app/env/dev/backend.tf": "terraform {}", "a/app/env/dev/terraform.tfvars": size},
			want:  []string{"dev [a/app/env/dev/terraform.tfvars] []"},
		},
		"files outside count unless they are meant for another root": {
			files: map[string]string{
				"a/db/main.tf": module, "environments/db/prod.tfvars": size, "environments/app/prod.tfvars": size + "colour = 1",
				"a/vars/dev.tfvars": size, "a/vars/wide.tfvars": size + "colour = 1", "a/vars/broken.tfvars": "{{",
			},
			want: []string{"dev [a/vars/dev.tfvars] []", "prod [environments/app/prod.tfvars] []"},
		},
		"a unit is one environment itself": {files: map[string]string{"a/app/terragrunt.hcl": "", "a/app/prod.tfvars": size}},
		"a link upwards is not followed":   {files: map[string]string{"a/app/env/up": "->..", "a/app/terraform.tfvars": size}},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["a/app/main.tf"] = module
			environments, err := checkout(t, "a/app", c.files).Environments()
			var got []string
			for _, e := range environments {
				got = append(got, fmt.Sprint(e.Name, " ", e.VarFiles, " ", e.BackendFiles))
			}
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%v\ngot  %q\nwant %q", err, got, c.want)
			}
		})
	}
}
