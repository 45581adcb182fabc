//go:build linux

package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// monorepo times a large repository, if MONOREPO names a checkout of one, and then
// a root that has downloaded one module many times.
func (b bench) monorepo() {
	if dir := os.Getenv("MONOREPO"); dir != "" {
		b.largeRepository(dir)
		fmt.Println()
	}
	header("Copies", "`test`")
	for _, copies := range []int{30, 300} {
		row(fmt.Sprint(copies), b.measure([]string{b.binary, "test", b.downloads(copies)})[0].String())
	}
}

func (b bench) largeRepository(dir string) {
	// A root with no provider block could be a child module, so every caller must be looked for.
	bare := filepath.Join(dir, "plangate-bench")
	writeFile(filepath.Join(bare, "main.tf"), `resource "kubernetes_namespace_v1" "a" {}`)
	defer os.RemoveAll(bare)

	// These exit 3 on a file that is badly formatted or cannot be read, and are timed all the same.
	timed := func(command ...string) []string {
		return append([]string{"sh", "-c", `"$@" 2>/dev/null; [ $? -le 3 ]`, "sh"}, command...)
	}
	names := []string{
		"`terraform fmt -recursive -check`", "`scan --recursive`", "`audit`", "`scan` of one root", "`scan` of one file",
	}
	costs := b.measure(
		timed("terraform", "fmt", "-recursive", "-check", dir),
		timed(b.binary, "scan", "--recursive", dir),
		timed(b.binary, "audit", dir),
		timed(b.binary, "scan", bare),
		timed(b.binary, "scan", filepath.Join(bare, "main.tf")),
	)
	header("Command", "Cost", "Times as fast as `terraform fmt`")
	for i, name := range names {
		row(name, costs[i].String(), fmt.Sprintf("%.1fx", costs[0].time.Seconds()/costs[i].time.Seconds()))
	}
}

// downloads writes a root with copies of a module of 20 files and 6,000 lines, and returns its plan.
func (b bench) downloads(copies int) string {
	const files, variablesInFile = 20, 60
	const variable = "variable \"v%d_%d\" {\n  description = \"An input\"\n  type = map(string)\n  default = {}\n}\n"
	dir := filepath.Join(b.dir, fmt.Sprint("downloads", copies))
	module := map[string]string{"main.tf": `resource "kubernetes_namespace_v1" "a" {}`}
	for file := range files - 1 {
		var content strings.Builder
		for i := range variablesInFile {
			fmt.Fprintf(&content, variable, file, i)
		}
		module[fmt.Sprintf("variables%d.tf", file)] = content.String()
	}

	root := `provider "kubernetes" { host = local.host }` + "\nlocals { host = \"https://a.example\" }\n"
	root += `resource "aws_eks_cluster" "main" {}` + "\n"
	for i := range copies {
		root += fmt.Sprintf("module \"m%d\" { source = \"acme/app/aws\" }\n", i)
		for name, content := range module {
			writeFile(filepath.Join(dir, ".terraform/modules", fmt.Sprint("m", i), name), content)
		}
	}
	writeFile(filepath.Join(dir, "main.tf"), root)
	manifest := repeat(copies, func(i int) string {
		return fmt.Sprintf(`{"Key":"m%d","Source":"acme/app/aws","Dir":".terraform/modules/m%[1]d"}`, i)
	})
	writeFile(filepath.Join(dir, ".terraform/modules/modules.json"), `{"Modules":[`+manifest+`]}`)

	const resource = "kubernetes_namespace_v1.a"
	calls := repeat(copies, func(i int) string {
		const call = `"m%d":{"source":"acme/app/aws","module":{"resources":[%s]}}`
		return fmt.Sprintf(call, i, configured(resource, "kubernetes"))
	})
	place := func(i int) (module, address string) { return fmt.Sprintf("module.m%d.", i), resource }
	provider := `"kubernetes":{"name":"kubernetes","expressions":{"host":{"references":["local.host"]}}}`
	plan := filepath.Join(dir, "plan.json")
	writeFile(plan, synthetic(copies, place, "{}", provider, `{"resources":[`+clusterConf+`],"module_calls":{`+calls+`}}`))
	// A check that gave up on the source would be quick, and say so in a notice.
	output, err := exec.Command(b.binary, "test", plan).CombinedOutput()
	if err != nil || bytes.Contains(output, []byte("NOTE")) {
		log.Panicf("the source of %d copies was not read: %s", copies, output)
	}
	return plan
}

func writeFile(name, content string) {
	must(os.MkdirAll(filepath.Dir(name), 0o755))
	must(os.WriteFile(name, []byte(content), 0o600))
}
