//go:build linux

package main

import (
	"fmt"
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
}
