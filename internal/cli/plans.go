package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/repo"
)

// planFlags say where plans and their source are.
type planFlags struct {
	inputFlags
	names             nameFlags
	source, stdinName string
}

func (f *planFlags) addSource(flags *pflag.FlagSet) {
	flags.StringVar(&f.source, "source", "",
		"root module that the plan was made from, or a folder of them (default: the plan's folder)")
}

func (f *planFlags) add(flags *pflag.FlagSet) {
	f.addSource(flags)
	flags.StringVar(&f.stdinName, "stdin-filename", "", "name to report for standard input")
	f.inputFlags.add(flags)
	f.names.add(flags)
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
		finder := repo.NewFinder(context.Background(), g.Settings.Catalog(), nil)
		for _, name := range names {
			if !f.open(stdin, name, args, finder, yield) {
				return
			}
		}
	}
}

// open yields one file, with the root module that it was made from.
func (f *planFlags) open(
	stdin io.Reader, name string, args []string, finder *repo.Finder, yield func(gate.Subject, error) bool,
) bool {
	subject := gate.Subject{
		Name:          cmp.Or(f.stdinName, name),
		Run:           f.names.unplaced(),
		Plan:          stdin,
		SourceGuessed: f.source == "",
	}
	// A plan that comes through a pipe was most likely made in the working directory.
	dir := cmp.Or(f.source, ".")
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return yield(gate.Subject{}, err)
		}
		defer file.Close()
		subject.Name = name
		subject.Plan = file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			subject.Plan = io.NewSectionReader(file, 0, info.Size())
			dir = f.sourceFolder(name, args)
		}
	}
	root, err := finder.Open(dir)
	if err != nil {
		subject.Source = func() (gate.Source, error) { return gate.Source{}, err }
		return yield(subject, nil)
	}
	subject.Run = f.names.runOf(root)
	subject.Source = gate.PlanSource(root)
	return yield(subject, nil)
}

// sourceFolder returns where to look for the source of a plan that is a regular file.
func (f *planFlags) sourceFolder(name string, args []string) string {
	if f.source == "" {
		return nearby(filepath.Dir(name))
	}
	return repo.SourceOf(name, f.source, args)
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
