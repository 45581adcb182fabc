//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/report"
)

const baseline = "bench/baseline"

func peers(policy, plan string) (opa, conftest []string) {
	opa = []string{"opa", "eval", "-d", policy, "-i", plan, "data.main.deny"}
	conftest = []string{"conftest", "test", "-p", policy, plan}
	return opa, conftest
}

// syntaxTime is how long it takes only to check that the file is JSON, if all cores could share that evenly.
func syntaxTime(path string) time.Duration {
	content, err := os.ReadFile(path)
	must(err)
	times := make([]time.Duration, 5)
	for i := range times {
		started := time.Now()
		_, err := jsontext.NewDecoder(bytes.NewBuffer(content), jsontext.AllowDuplicateNames(true)).ReadValue()
		times[i] = time.Since(started)
		must(err)
	}
	return median(times) / time.Duration(runtime.GOMAXPROCS(0))
}

func (b bench) plans() {
	header("Shape", "Resources", "plangate", "`opa eval`", "conftest", "Floor")
	start := b.measure([]string{b.binary, "--version"})[0].time
	compare := func(shape string, n int) {
		opa, conftest := peers(baseline, b.plan(shape, n))
		c := b.measure([]string{b.binary, "test", b.plan(shape, n)}, opa, conftest)
		floor := start + syntaxTime(b.plan(shape, n))
		row(shape, fmt.Sprint(n), c[0].String(), c[1].against(c[0]), c[2].against(c[0]), duration(floor))
	}
	for _, shape := range []string{"modules", "instances"} {
		for _, n := range []int{30, 500, 5000, 50_000} {
			compare(shape, n)
		}
	}
	for _, shape := range []string{"workloads", "many providers", "deep modules", "huge values"} {
		compare(shape, 5000)
	}
}

func (b bench) policies() {
	header("Policy", "Shape", "plangate", "`opa eval`", "conftest")
	for _, policy := range []string{baseline, "bench/helpers", "bench/functions", "bench/walk"} {
		for _, shape := range []string{"modules", "instances"} {
			opa, conftest := peers(policy, b.plan(shape, 5000))
			c := b.measure([]string{b.binary, "test", "-p", policy, b.plan(shape, 5000)}, opa, conftest)
			row("`"+policy+"`", shape, c[0].String(), c[1].against(c[0]), c[2].against(c[0]))
		}
	}
}

func (b bench) scan() {
	header("Modules", "plangate", "tflint", "`trivy config`")
	for _, n := range []int{1, 50, 500} {
		dir := b.source(n)
		trivy := []string{
			"trivy", "config", "--quiet", "--skip-check-update", "--skip-version-check", "--disable-telemetry",
			"--cache-dir", filepath.Join(b.dir, "trivy"), dir,
		}
		c := b.measure([]string{b.binary, "scan", dir}, []string{"tflint", "--chdir", dir}, trivy)
		row(fmt.Sprint(n), c[0].String(), c[1].against(c[0]), c[2].against(c[0]))
	}
}

func (b bench) scaling() {
	header("Command", "Input", "Small", "Ten times that", "Time", "Memory")
	compare := func(name, input string, command func(factor int) []string) {
		c := b.measure(append([]string{b.binary}, command(1)...), append([]string{b.binary}, command(10)...))
		slower := fmt.Sprintf("%.1fx", c[1].time.Seconds()/c[0].time.Seconds())
		larger := fmt.Sprintf("%.1fx", c[1].mb/c[0].mb)
		row("`"+name+"`", input, c[0].String(), c[1].String(), slower, larger)
	}
	for _, shape := range []string{"modules", "workloads", "many providers", "deep modules", "huge values"} {
		compare("test", shape, func(f int) []string { return []string{"test", b.plan(shape, 5000*f)} })
	}
	compare("facts", "many providers", func(f int) []string { return []string{"facts", b.plan("many providers", 5000*f)} })
	compare("split", "workloads", func(f int) []string {
		return []string{"split", b.plan("workloads", 2000*f), "--out", filepath.Join(b.dir, "out")}
	})
	compare("scan --recursive", "100 modules", func(f int) []string {
		return []string{"scan", "--recursive", b.source(100 * f)}
	})
	compare("scan", "a module with 1,000 instances", func(f int) []string {
		return []string{"scan", b.manyInstances(1000 * f)}
	})
	compare("scan", "a heredoc of 4,000 lines", func(f int) []string { return []string{"scan", b.heredoc(4000 * f)} })
	compare("scan", "5 environments", func(f int) []string { return []string{"scan", b.environments(5 * f)} })
	compare("fix", "3 providers", func(f int) []string { return []string{"fix", "--recursive", b.fixable(1, 3*f)} })
	for _, command := range []string{"fix", "scan"} {
		compare(command+" --recursive", "20 roots with a fix", func(f int) []string {
			return []string{command, "--recursive", b.fixable(20*f, 1)}
		})
	}
	compare("audit", "100 roots", func(f int) []string {
		return []string{"audit", filepath.Join(b.source(100*f), "modules"), "--html", filepath.Join(b.dir, "out")}
	})
	compare("doctor", "300 entries in repos.yaml", func(f int) []string {
		return []string{"doctor", "--atlantis-repos", b.atlantisRepos(300 * f)}
	})
	for _, format := range report.Formats() {
		compare("test -o "+format, "2,000 findings", func(f int) []string {
			return []string{"test", "-p", "bench/findings", "-o", format, b.plan("workloads", 2000*f)}
		})
	}
}
