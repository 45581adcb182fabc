package gate_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/runtask/fakehcp"
)

// survives wants facts or an error that names a cause, and no recovered panic.
func survives(t *testing.T, plan, archive []byte) {
	g, subject := &gate.Gate{Settings: &settings.Settings{}}, gate.Subject{Provisional: plan == nil}
	if plan != nil {
		subject.Plan = bytes.NewReader(plan)
	}
	if archive != nil {
		subject.Source = g.Archive(func() (io.Reader, error) { return bytes.NewReader(archive), nil }, "")
	}
	facts, err := g.Facts(t.Context(), subject)
	if err == nil && len(facts) == 0 || err != nil && (strings.Contains(err.Error(), "internal error") || strings.Contains(err.Error(), "parser failed")) {
		t.Fatal(facts, err)
	}
}

func seeds(f *testing.F, pattern string, add func(path string, content []byte)) {
	paths, _ := filepath.Glob("../../testdata/cases/" + pattern)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		add(path, content)
	}
}

func FuzzPlan(f *testing.F) {
	seeds(f, "*/*.json", func(path string, plan []byte) {
		source, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "main.tf"))
		f.Add(plan, source)
	})
	f.Fuzz(func(t *testing.T, plan, source []byte) {
		archive, _ := fakehcp.Pack(fstest.MapFS{"main.tf": {Data: source}})
		survives(t, append([]byte{}, plan...), archive)
	})
}

func FuzzSource(f *testing.F) {
	seeds(f, "*/main.tf", func(_ string, source []byte) {
		f.Add(source, []byte(`module "m" { source = "./m" }`), []byte(`{"locals": {"a": "${var.a}"}}`))
	})
	f.Fuzz(func(t *testing.T, source, override, inJSON []byte) {
		archive, _ := fakehcp.Pack(fstest.MapFS{"main.tf": {Data: source}, "m/main.tf": {Data: source}, "more.tf": {Data: override}, "m/more.tf.json": {Data: inJSON}})
		survives(t, nil, archive)
	})
}

// The fuzzer changes the tar stream, since a changed gzip stream is merely broken.
func FuzzArchive(f *testing.F) {
	packed, _ := fakehcp.Pack(fstest.MapFS{
		"main.tf": {Data: []byte(`module "m" { source = "./link" }`)}, "link": {Mode: os.ModeSymlink, Data: []byte("m")}, "m/a.tf": {Data: []byte(`resource "helm_release" "a" {}`)},
	})
	unzipped, _ := gzip.NewReader(bytes.NewReader(packed))
	stream, _ := io.ReadAll(unzipped)
	f.Add(stream)
	f.Fuzz(func(t *testing.T, stream []byte) {
		var archive bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
		_, _ = zipped.Write(withChecksums(stream))
		_ = zipped.Close()
		survives(t, nil, archive.Bytes())
	})
}

// withChecksums mends each header, so that a changed one is still read.
func withChecksums(stream []byte) []byte {
	stream = bytes.Clone(stream)
	for block := range slices.Chunk(stream, 512) {
		if len(block) == 512 && string(block[257:262]) == "ustar" {
			sum := 0
			copy(block[148:], "        ")
			for _, b := range block {
				sum += int(b)
			}
			copy(block[148:], fmt.Sprintf("%06o\x00", sum))
		}
	}
	return stream
}
