//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/plangate/plangate/internal/migrate/manifest"
)

// migrate compares a whole migration, plans included, with only the moves of terraform state mv.
// The blocks are terraform_data, so that no provider's time is counted.
func (b bench) migrate() {
	header("Blocks", "`migrate`", "`migrate --rollback`", "`terraform state mv` for each")
	for _, blocks := range []int{50, 500} {
		dir := filepath.Join(b.dir, fmt.Sprint("migrate-", blocks), "repository")
		addresses := writeSplit(dir, blocks)
		moved := timeIn(dir, b.binary, "migrate", "../out", "--yes")
		back := timeIn(dir, b.binary, "migrate", "../out", "--yes", "--rollback")
		var byHand time.Duration
		for _, address := range addresses {
			byHand += timeIn(dir, "terraform", "state", "mv", "-state=old/terraform.tfstate", "-state-out=moved",
				address, address)
		}
		ratio := fmt.Sprintf("%s: %.1fx", duration(byHand), byHand.Seconds()/moved.Seconds())
		row(fmt.Sprint(blocks), duration(moved), duration(back), ratio)
	}
}

// writeSplit applies a root, and then leaves its repository and ../out as a split and git apply would.
func writeSplit(dir string, blocks int) (addresses []string) {
	save := func(name, content string) {
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	const cluster = "resource \"terraform_data\" \"cluster\" {}\n"
	var workloads strings.Builder
	root := manifest.Root{Old: "old", New: "new"}
	for i := range blocks {
		fmt.Fprintf(&workloads, "resource \"terraform_data\" \"w%d\" {\n  input = %d\n}\n", i, i)
		address := fmt.Sprint("terraform_data.w", i)
		addresses = append(addresses, address)
		root.Moves = append(root.Moves, manifest.Move{From: address, To: address})
	}
	save(".gitignore", "*.tfstate*\n")
	save("old/main.tf", cluster+workloads.String())
	timeIn(dir, "sh", "-c", "terraform -chdir=old apply -auto-approve && git init -q && git add -A")
	save("old/main.tf", cluster)
	save("new/main.tf", workloads.String())
	encoded, err := manifest.Manifest{Roots: []manifest.Root{root}}.Encode()
	must(err)
	save("../out/"+manifest.File, string(encoded))
	timeIn(dir, "sh", "-c", "git add -N new && git diff --no-renames >../out/"+manifest.PatchFile)
	return addresses
}

// timeIn runs a command once, since each of these changes what the next would find.
func timeIn(dir string, command ...string) time.Duration {
	process := exec.Command(command[0], command[1:]...)
	process.Dir = dir
	process.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
	started := time.Now()
	if output, err := process.CombinedOutput(); err != nil {
		must(fmt.Errorf("%v: %w\n%s", command, err, output))
	}
	return time.Since(started)
}
