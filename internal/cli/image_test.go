package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const gatedRepos = `{"policies": {"conftest_version": "0.50.0", "policy_sets": [{"name": "a", "path": "/a", "source": "local"}]}}`

// newImage is the stand-in with the image's entry point, and a script in the place of Atlantis's own.
func newImage(t *testing.T, server string) *atlantis {
	a := newAtlantis(t, "repos-conftest.yaml")
	t.Setenv("ATLANTIS_REPO_CONFIG", "")
	t.Setenv("TMPDIR", t.TempDir())
	write(t, filepath.Join(a.bin, "plangate-entrypoint"), []byte(strings.ReplaceAll(string(read(t, a.bin, "plangate-entrypoint")), "/etc/plangate", a.etc)))
	a.program("docker-entrypoint.sh", server)
	write(t, filepath.Join(a.project, "gated.yaml"), []byte(gatedRepos))
	write(t, filepath.Join(a.project, "ungated.yaml"), []byte("repos: [{id: /.*/}]"))
	return a
}

func TestTheImageGivesWayToTheOperatorsRepoConfig(t *testing.T) {
	a := newImage(t, `echo "config=${ATLANTIS_REPO_CONFIG:-}"`)
	shipped := filepath.Join(a.etc, "repos-conftest.yaml")
	for name, content := range map[string]string{
		"own.yaml": "\ufeffRepo-Config: gated.yaml\r\n", "own.json": `{"port": 1, "repo-config": "gated.yaml"}`, "own.toml": `repo-config = "gated.yaml"`,
		"none.yaml": "# repo-config: /own.yaml\nrepo-config-json: \"\"\nenable-repo-config: true\n",
	} {
		write(t, filepath.Join(a.project, name), []byte(content))
	}
	for command, want := range map[string]string{
		"plangate-entrypoint server":                                                                 shipped,
		"plangate-entrypoint server --config none.yaml":                                              shipped,
		"plangate-entrypoint /my-start.sh":                                                           shipped,
		"plangate-entrypoint server --config own.yaml":                                               "",
		"plangate-entrypoint atlantis server --config=own.json":                                      "",
		"plangate-entrypoint server --config=own.toml":                                               "",
		"plangate-entrypoint server --repo-config-json='" + gatedRepos + "'":                         "",
		"plangate-entrypoint server --repo-config /written/later.yaml":                               "",
		"F=gated.yaml plangate-entrypoint sh -c 'true && exec atlantis server --repo-config \"$F\"'": "",
		"ATLANTIS_CONFIG=own.yaml plangate-entrypoint server":                                        "",
		"ATLANTIS_REPO_CONFIG_JSON='" + gatedRepos + "' plangate-entrypoint server":                  "",
		"ATLANTIS_REPO_CONFIG=gated.yaml plangate-entrypoint server":                                 "gated.yaml",
	} {
		if output, err := a.execute(nil, "sh", "-c", command); err != nil || !strings.HasSuffix(output, "config="+want+"\n") {
			t.Errorf("%s: %v\n%s", command, err, output)
		}
	}
}

func TestTheImageDoesNotStartUngatedUnlessThatIsMeant(t *testing.T) {
	a := newImage(t, "echo started")
	for command, change := range map[string]string{
		"plangate-entrypoint server --repo-config ungated.yaml":                    "policy_sets:",
		"plangate-entrypoint server --repo-config-json={}":                         "policy_sets:",
		"plangate-entrypoint sh -c 'atlantis server --repo-config ungated.yaml'":   "policy_sets:",
		"plangate-entrypoint server --enable-policy-checks=false":                  "Remove that flag",
		"ATLANTIS_ENABLE_POLICY_CHECKS=false plangate-entrypoint server --port 80": "Remove that flag",
	} {
		output, err := a.execute(nil, "sh", "-c", command)
		if err == nil || strings.HasSuffix(output, "started\n") || !strings.Contains(output, change) {
			t.Errorf("%s: %v\n%s", command, err, output)
		}
		if output, err := a.execute(nil, "sh", "-c", "PLANGATE_ALLOW_UNGATED=true "+command); err != nil || !strings.HasSuffix(output, "started\n") {
			t.Errorf("%s, when it is meant: %v\n%s", command, err, output)
		}
	}
}

// A roll-out starts with every workspace advisory, which doctor reports as a fault.
func TestTheImageStartsWithAnAdvisoryList(t *testing.T) {
	a := newImage(t, "echo started")
	repos := filepath.Join(a.etc, "repos-conftest.yaml")
	for _, name := range []string{filepath.Join(a.etc, "settings.yaml"), filepath.Join(a.project, "own.yaml")} {
		write(t, name, []byte(`advisory: ["*"]`))
		env := append(os.Environ(), "PLANGATE_SETTINGS="+name)
		output, err := a.execute(env, "plangate-entrypoint", "server")
		if err != nil || !strings.HasSuffix(output, "started\n") {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
		output, err = a.execute(env, "plangate", "doctor", "--atlantis-repos", repos)
		if err == nil || !strings.Contains(output, "FAIL - advisory") {
			t.Errorf("doctor, with %s: %v\n%s", name, err, output)
		}
	}
}

func TestInTheImageEveryConftestIsPlangateAndSaysThatTheGuardIsMissing(t *testing.T) {
	a := newImage(t, `cp "$PLAN" "$SHOWN" && conftest test -p "$ETC/policy" "$SHOWN"; basename "$(readlink "$(command -v conftest0.50.0)")"; conftest pull`)
	a.program("conftest-original", `echo "original $1"`)
	a.show("examples/split-state/plan.json")
	env := append(os.Environ(), "ETC="+a.etc, "PLAN="+a.planFile(), "SHOWN="+filepath.Join(a.project, "team::app-default.json"))
	output, err := a.execute(env, "plangate-entrypoint", "server", "--repo-config=gated.yaml")
	for _, part := range []string{"`plangate guard` is missing from the `apply` steps of `default`", "Checked by plangate ", "\nplangate\noriginal pull\n"} {
		if err != nil || !strings.Contains(output, part) {
			t.Errorf("no %q: %v\n%s", part, err, output)
		}
	}
}
