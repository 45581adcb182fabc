//go:build integration

// Package integration runs the real binary beside real programs. A test fails
// when a program is missing; .ci/run installs them all.
package integration

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/test/rig"
)

const binaryVariable = "INTEGRATION_BINARY"

var (
	plangate = os.Getenv(binaryVariable)
	top, _   = filepath.Abs("../..")
)

func TestMain(m *testing.M) {
	if plangate == "" {
		dir, err := os.MkdirTemp("", "plangate")
		if err == nil {
			plangate, err = rig.Build(dir)
		}
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
}

// shell runs programs in a folder. A nil env is the test's own.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (s shell) try(name string, args ...string) outcome {
	s.t.Helper()
	var stdout, stderr strings.Builder
	command := exec.Command(name, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = s.dir, s.env, &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		s.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// expect checks the exit code and that the output has each part.
func (o outcome) expect(t *testing.T, code int, parts ...string) outcome {
	t.Helper()
	for _, part := range append(parts, "") {
		if o.code != code || !strings.Contains(o.stdout+o.stderr, part) {
			t.Fatalf("want exit %d and %q, got exit %d\n%s%s", code, part, o.code, o.stdout, o.stderr)
		}
	}
	return o
}

func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	return s.try(name, args...).expect(s.t, 0).stdout
}

// daemon runs a program until the test ends.
func (s shell) daemon(name string, args ...string) {
	s.t.Helper()
	command := exec.Command(name, args...)
	command.Dir, command.Env = s.dir, s.env
	must(s.t, command.Start())
	s.t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
}

// isolated runs the test again in a network namespace that has only loopback,
// where a provider may safely dial its default address. It reports whether this
// is that second run.
func isolated(t *testing.T) bool {
	if os.Getenv(binaryVariable) != "" {
		shell{t: t}.run("ip", "link", "set", "lo", "up")
		return true
	}
	inside := shell{t: t, env: append(os.Environ(), binaryVariable+"="+plangate)}
	inside.try("unshare", "--map-root-user", "--net", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$").expect(t, 0, "--- PASS: "+t.Name())
	return false
}
