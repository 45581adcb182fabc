package cli

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/source"
)

// planFlags say where plans and their source are.
type planFlags struct {
	inputFlags
	source, workspace, stdinName string
}

func (f *planFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.source, "source", "", "root module that the plan was made from (default: the plan's folder)")
	flags.StringVar(&f.stdinName, "stdin-filename", "", "name to report for standard input")
	f.inputFlags.add(flags)
	addWorkspace(flags, &f.workspace)
}

func addWorkspace(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "workspace", "", "name that waivers and your Rego know this workspace by")
}

// runOf cleans the name, since Atlantis calls the top of a repository ".".
func runOf(workspace string) gate.Run {
	if strings.Contains(workspace, "/") {
		workspace = path.Clean(workspace)
	}
	return gate.Run{Workspace: workspace}
}

// subjects yields each plan file, open only while the loop's body runs.
func (f *planFlags) subjects(stdin io.Reader, args []string, g *gate.Gate) iter.Seq2[gate.Subject, error] {
	return func(yield func(gate.Subject, error) bool) {
		names, err := f.files(args)
		if f.source != "" && !isFolder(f.source) {
			err = fmt.Errorf("--source %s is not a folder", f.source)
		}
		if err != nil {
			yield(gate.Subject{}, err)
			return
		}
		for _, name := range names {
			if !f.open(stdin, name, g, yield) {
				return
			}
		}
	}
}

func (f *planFlags) open(stdin io.Reader, name string, g *gate.Gate, yield func(gate.Subject, error) bool) bool {
	subject := gate.Subject{Name: cmp.Or(f.stdinName, name), Run: runOf(f.workspace), Plan: stdin, SourceGuessed: f.source == ""}
	dir := f.source
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return yield(gate.Subject{}, err)
		}
		defer file.Close()
		subject.Name, subject.Plan = name, file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			dir = cmp.Or(dir, nearby(filepath.Dir(name)))
		}
	}
	if dir != "" {
		tree, inner, err := source.OpenDir(dir, dir)
		if err == nil {
			defer tree.Close()
		}
		subject.Source = func() (gate.Source, error) {
			return g.SourceIn(tree, source.Target{Dir: inner}), err
		}
	}
	return yield(subject, nil)
}

// nearby gives a folder in the working directory by its relative path. Atlantis
// names the plan by a path on its server, which is no use in a comment.
func nearby(dir string) string {
	working, _ := os.Getwd()
	if relative, err := filepath.Rel(working, dir); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return dir
}
