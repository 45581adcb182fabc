package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// atlantisRepos writes a repos.yaml with the gate on, in which every third entry is a pattern.
func (b bench) atlantisRepos(entries int) string {
	var content strings.Builder
	content.WriteString("policies: {policy_sets: [{name: plangate, path: /policy, source: local}]}\n")
	content.WriteString("workflows: {default: {apply: {steps: [{run: plangate guard}, apply]}}}\n")
	content.WriteString("repos:\n")
	for i := range entries {
		id := fmt.Sprint("github.com/acme/service-", i)
		if i%3 == 0 {
			id = "/" + id + "-.*/"
		}
		fmt.Fprintf(&content, "  - id: %s\n", id)
	}
	name := filepath.Join(b.dir, fmt.Sprintf("repos-%d.yaml", entries))
	writeFile(name, content.String())
	return name
}
