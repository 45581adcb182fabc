//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// split compares a split from a plan alone with a check of the same plan.
func (b bench) split() {
	header("Shape", "Resources", "`test`", "`split`")
	for _, shape := range []string{"modules", "instances"} {
		const resources = 50_000
		plan := b.plan(shape, resources)
		c := b.measure(
			[]string{b.binary, "test", plan},
			[]string{b.binary, "split", plan, "--out", filepath.Join(b.dir, "out")},
		)
		row(shape, fmt.Sprint(resources), c[0].String(), c[1].against(c[0]))
	}
	b.splitRoots()
}

// splitRoots compares a split of roots that share a module with a scan of the same roots.
func (b bench) splitRoots() {
	header("Roots", "`scan`", "`split`")
	for _, count := range []int{10, 100} {
		top := filepath.Join(b.dir, fmt.Sprint("shared-", count))
		module := `resource "aws_eks_cluster" "this" {}
output "endpoint" { value = aws_eks_cluster.this.endpoint }
`
		for i := range 50 {
			module += fmt.Sprintf(`resource "aws_sqs_queue" "q%d" {}
resource "kubernetes_config_map" "m%[1]d" { data = { queue = aws_sqs_queue.q%[1]d.arn } }
`, i)
		}
		writeFile(filepath.Join(top, "modules/platform/main.tf"), module)
		var roots []string
		for i := range count {
			roots = append(roots, filepath.Join(top, "envs", fmt.Sprint(i)))
			writeFile(filepath.Join(roots[i], "main.tf"), `module "platform" { source = "../../modules/platform" }
provider "kubernetes" { host = module.platform.endpoint }
`)
		}
		must(exec.Command("git", "init", "--quiet", top).Run())
		c := b.measure(
			append([]string{b.binary, "scan"}, roots...),
			append([]string{b.binary, "split", "--out", filepath.Join(b.dir, "out")}, roots...),
		)
		row(fmt.Sprint(count), c[0].String(), c[1].against(c[0]))
	}
}
