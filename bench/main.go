//go:build linux

// Command bench times plangate and its peers as whole processes, and prints the
// tables of docs/benchmarks.md. Run it from the repository's top, on Linux:
//
//	go run -C bench . [plans] [policies] [scan] [monorepo] [terragrunt] [scaling] [split] [migrate] [serve] [audit]
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/plangate/plangate/test/rig"
)

// bench holds the binary under test, and a folder for inputs.
type bench struct{ binary, dir string }

func main() {
	dir, err := os.MkdirTemp("", "bench")
	must(err)
	defer os.RemoveAll(dir)
	binary, err := rig.Build(dir)
	must(err)
	// The inputs are named from the repository's top.
	must(os.Chdir(".."))
	b := bench{binary, dir}
	for _, section := range []struct {
		name string
		run  func()
	}{
		{"plans", b.plans}, {"policies", b.policies}, {"scan", b.scan}, {"monorepo", b.monorepo},
		{"terragrunt", b.terragrunt}, {"scaling", b.scaling}, {"split", b.split}, {"migrate", b.migrate},
		{"serve", b.serve}, {"audit", b.audit},
	} {
		if len(os.Args) == 1 || slices.Contains(os.Args, section.name) {
			fmt.Printf("\n%s\n\n", section.name)
			section.run()
		}
	}
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func header(cells ...string) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}
