package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/source"
)

// planFlags say where plans and their source are.
type planFlags struct {
	source, workspace, stdinName, ignore, parser string
}

func (f *planFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.source, "source", "", "root module that the plan was made from (default: the plan's folder)")
	flags.StringVar(&f.stdinName, "stdin-filename", "", "name to report for standard input")
	flags.StringVar(&f.ignore, "ignore", "", "regular expression of files to skip in a folder")
	flags.StringVar(&f.parser, "parser", "", "accepted for conftest's sake; only json")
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

// files replaces each folder among the arguments with the JSON files in it.
func (f *planFlags) files(args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, errors.New("name a plan, or - for standard input; `terraform show -json PLANFILE > plan.json` writes one")
	}
	if f.parser != "" && f.parser != "json" {
		return nil, fmt.Errorf("--parser %s is not supported: plangate reads JSON plans; for HCL use `plangate scan`, and for other files conftest", f.parser)
	}
	if info, err := os.Stat(f.source); f.source != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("--source %s is not a folder", f.source)
	}
	ignored, err := regexp.Compile(f.ignore)
	if err != nil {
		return nil, fmt.Errorf("--ignore: %w", err)
	}
	var names []string
	for _, arg := range args {
		if info, err := os.Stat(arg); arg == "-" || err != nil || !info.IsDir() {
			names = append(names, arg)
			continue
		}
		before := len(names)
		err := fs.WalkDir(os.DirFS(arg), ".", func(name string, entry fs.DirEntry, err error) error {
			switch full := filepath.Join(arg, name); {
			case err != nil:
				return err
			case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case !entry.IsDir() && isPlanName(entry.Name()) && (f.ignore == "" || !ignored.MatchString(full)):
				names = append(names, full)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(names) == before {
			return nil, fmt.Errorf("there is no .json plan in %s; to check source, run `plangate scan`", arg)
		}
	}
	return names, nil
}

// isPlanName leaves out Terraform's own JSON files.
func isPlanName(name string) bool {
	stem, isJSON := strings.CutSuffix(strings.ToLower(name), ".json")
	ending := path.Ext(stem)
	return isJSON && ending != ".tf" && ending != ".tofu" && ending != ".tfvars"
}
