package gate_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/runtask/fakehcp"
)

func checkArchive(ctx context.Context, archive []byte, dir string) error {
	g := &gate.Gate{Settings: &settings.Settings{}}
	_, err := g.Check(ctx, gate.Subject{Source: g.Archive(func() (io.Reader, error) { return bytes.NewReader(archive), nil }, dir)})
	return err
}

func numbered(n int, format string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.NewReplacer("NEXT", fmt.Sprint(i+1), "THIS", fmt.Sprint(i)).Replace(format) + "\n")
	}
	return all.String()
}

func TestSourcePastALimitIsRefused(t *testing.T) {
	one := func(source string) fstest.MapFS { return fstest.MapFS{"main.tf": {Data: []byte(source)}} }
	path := func(expr string) string {
		return "resource \"kubernetes_namespace\" \"a\" {}\nprovider \"kubernetes\" {\n config_path = " + expr + "\n}\n"
	}
	many := func(n int, name, content string) fstest.MapFS {
		files := one(`module "m" { source = "./m0" }`)
		for i := range n {
			files[fmt.Sprintf(name, i)] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(content, "NEXT", fmt.Sprint(i+1)))}
		}
		return files
	}
	for _, c := range []struct {
		want  string
		files fstest.MapFS
	}{
		{"limit of 4 MiB", one(strings.Repeat(" ", 4<<20+1))},
		{"limit of 1000000 tokens", one(strings.Repeat("1,", 600_000))},
		{"5000000 tokens", many(6, "f%d.tf", "#NEXT"+strings.Repeat(",", 900_000))},
		{"limit of 64 MiB", many(17, "f%d.tf", "#NEXT"+strings.Repeat(" ", 4<<20-5))},
		{"20000 files", many(20_001, "f%d.tf", "#NEXT")},
		{"limit of 2000 levels", one(path(strings.Repeat("(", 3000)))},
		{"limit of 2000 levels", one(path(strings.Repeat("!", 3000) + "true"))},
		{"limit of 2000 levels", fstest.MapFS{"main.tf.json": {Data: bytes.Repeat([]byte("["), 3000)}}},
		{"limit of 100 levels", many(101, "m%d/a.tf", `module "m" { source = "../mNEXT" }`)},
		{"limit of 20000 modules", many(20, "m%d/a.tf", "module \"a\" { source = \"../mNEXT\" }\nmodule \"b\" { source = \"../mNEXT\" }")},
		{"evaluation limit", one(path("local.l60") + "locals {\nl0 = \"a\"\n" + numbered(60, `lNEXT = "${local.lTHIS}${local.lTHIS}"`) + "}")},
		{"evaluation limit", one(path("local.l20000") + "locals {\nl0 = \"a\"\n" + numbered(20_000, "lNEXT = local.lTHIS") + "}")},
		{"limit of 20000 ways", one(numbered(150, "resource \"kind_cluster\" \"cTHIS\" {}\nprovider \"helm\" { alias = \"pTHIS\" }\nresource \"helm_release\" \"rTHIS\" { provider = helm.pTHIS }"))},
		{"outside the repository or archive", fstest.MapFS{"main.tf": {Mode: fs.ModeSymlink, Data: []byte("../main.tf")}}},
		{"outside the repository or archive", fstest.MapFS{"main.tf": {Mode: fs.ModeSymlink, Data: []byte("/etc/hostname")}}},
		{"loop of symbolic links", fstest.MapFS{"main.tf": {Mode: fs.ModeSymlink, Data: []byte("main.tf")}}},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			archive, err := fakehcp.Pack(c.files)
			if err == nil {
				err = checkArchive(t.Context(), archive, "")
			}
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Error(err)
			}
		})
	}
}

func TestAnArchivePastALimitIsRefused(t *testing.T) {
	headers := func(n int, header tar.Header) []byte {
		var out bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
		for archive := tar.NewWriter(zipped); n > 0; n-- {
			_ = archive.WriteHeader(&header)
		}
		_ = zipped.Close()
		return out.Bytes()
	}
	good, _ := fakehcp.Pack(fstest.MapFS{"main.tf": {}})
	for want, err := range map[string]error{
		"limit of 4 GiB":           checkArchive(t.Context(), headers(1, tar.Header{Name: "bomb", Size: 5 << 30}), ""),
		"limit of 1000000 entries": checkArchive(t.Context(), headers(1_000_001, tar.Header{Name: "a"}), ""),
		"path leads outside it":    checkArchive(t.Context(), headers(1, tar.Header{Name: "../main.tf"}), ""),
		"archive cannot be read":   checkArchive(t.Context(), good[:len(good)-4], ""),
		"outside the repository":   checkArchive(t.Context(), good, "../other"),
		"other: file does not exi": checkArchive(t.Context(), good, "other"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v", want, err)
		}
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("planted") }

func TestAPanicOrACancelledCheckIsAnError(t *testing.T) {
	_, err := (&gate.Gate{Settings: &settings.Settings{}}).Check(t.Context(), gate.Subject{Plan: panicking{}})
	if err == nil || !strings.Contains(err.Error(), "internal error") || strings.Contains(err.Error(), "planted") {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if archive, _ := fakehcp.Pack(fstest.MapFS{"main.tf": {}}); checkArchive(ctx, archive, "") == nil {
		t.Error("a cancelled check passes")
	}
}
