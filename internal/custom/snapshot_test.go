package custom

import (
	"encoding/json"
	"os"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/open-policy-agent/opa/v1/ast"
)

func TestFrozenOptionsOutliveTheFiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		".manifest": {Data: []byte(`{"rego_version": 0}`)},
		"data.json": {Data: []byte(`{"account": 123456789012}`)},
		"main.rego": {Data: []byte("package main\n\n# METADATA\n# custom: {id: A-1}\ndeny[msg] { msg := sprintf(\"%d\", [data.account]) }")},
	}); err != nil {
		t.Fatal(err)
	}
	first, err := Load(Options{Policies: []string{dir}, AllNamespaces: true, RegoVersion: ast.RegoV1, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	frozen, _ := first.Frozen()
	sent, _ := json.Marshal(frozen)
	var received Options
	if err := json.Unmarshal(sent, &received); err != nil || os.RemoveAll(dir) != nil {
		t.Fatal(err)
	}
	second, err := Load(received)
	if err != nil {
		t.Fatal(err)
	}
	got := check(t, second, nil)
	if diff := cmp.Diff(check(t, first, nil), got); diff != "" || got[0].Findings[0].Message != "123456789012" || got[0].Findings[0].Rule != "A-1" {
		t.Error(diff, got)
	}
}
