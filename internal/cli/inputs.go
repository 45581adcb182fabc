package cli

import (
	"bytes"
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
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/plan"
	"github.com/plangate/plangate/internal/tree"
)

// maxOtherBytes limits a file that is no plan, since it is parsed whole.
const maxOtherBytes = 128 << 20

// inputFlags say which files `test` reads, and how it tells plans from the
// other files, which go to users' Rego alone.
type inputFlags struct {
	ignore, parser string
	noPlan         bool
	// withOthers is set when there is Rego to read the other files in a folder.
	withOthers bool
}

func (f *inputFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.ignore, "ignore", "", "regular expression of files to skip in a folder")
	flags.StringVar(&f.parser, "parser", "", "format of the files that are no plans: json, yaml, toml or hcl2")
}

// files replaces each folder and wildcard among the arguments with its files.
func (f *inputFlags) files(args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, errors.New("name a plan, or - for standard input; " + howToShow)
	}
	ignored, err := regexp.Compile(f.ignore)
	if err != nil {
		return nil, fmt.Errorf("--ignore: %w", err)
	}
	wanted := func(name string) bool {
		if f.ignore != "" && ignored.MatchString(name) {
			return false
		}
		return mayBePlan(name) || (f.withOthers && custom.FormatOf(name) != "")
	}
	var names []string
	for _, arg := range expandWildcards(args) {
		if arg == "-" || !isFolder(arg) {
			names = append(names, arg)
			continue
		}
		found, err := filesIn(arg, wanted)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("there is no .json plan in %s; to check source, run `plangate scan`", arg)
		}
		names = append(names, found...)
	}
	return names, nil
}

func isFolder(name string) bool { return tree.IsFolder(name) }

const howToShow = "`terraform show -json PLANFILE > plan.json` writes one"

var errNoPlan = errors.New("this is not a Terraform plan, and no other input is; " + howToShow +
	", and --no-plan checks other files with your Rego alone")

// expandWildcards does the shell's work, since Atlantis passes extra_args such
// as *.tf without one.
func expandWildcards(args []string) []string {
	var names []string
	for _, arg := range args {
		_, err := os.Lstat(arg)
		isFileName := err == nil
		matches, _ := filepath.Glob(arg)
		if isFileName || len(matches) == 0 {
			matches = []string{arg}
		}
		names = append(names, matches...)
	}
	return names
}

// filesIn skips hidden folders, such as .terraform and .git.
func filesIn(dir string, wanted func(string) bool) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch full := filepath.Join(dir, name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && wanted(full):
			names = append(names, full)
		}
		return nil
	})
	return names, err
}

func mayBePlan(name string) bool {
	return custom.FormatOf(name) == custom.JSON && !isTerraformJSON(name)
}

// isTerraformJSON matches source and variables in Terraform's JSON syntax.
func isTerraformJSON(name string) bool {
	stem, isJSON := strings.CutSuffix(strings.ToLower(name), ".json")
	return isJSON && slices.Contains([]string{".tf", ".tofu", ".tfvars"}, path.Ext(stem))
}

// classified yields each subject as a plan or as another file. It ends with an
// error if there was no plan, since the built-in rules have then checked nothing.
func (f *inputFlags) classified(subjects iter.Seq2[gate.Subject, error]) iter.Seq2[gate.Subject, error] {
	return func(yield func(gate.Subject, error) bool) {
		var first gate.Subject
		sawPlan := false
		for subject, err := range subjects {
			if err == nil {
				err = f.classify(&subject)
			}
			first.Name = cmp.Or(first.Name, subject.Name)
			sawPlan = sawPlan || subject.Other == nil
			if !yield(subject, err) {
				return
			}
		}
		if !sawPlan && !f.noPlan {
			yield(first, errNoPlan)
		}
	}
}

// classify goes by content first, so that a plan gets the built-in rules
// whatever its name and whatever --parser says.
func (f *inputFlags) classify(subject *gate.Subject) error {
	format, err := f.formatOf(subject.Name)
	if err != nil {
		return err
	}
	isPlan, notJSON := plan.Resembles(preview(subject))
	if isPlan {
		return nil
	}
	if format == "" && custom.NeedsConftest(subject.Name) {
		return errors.New("plangate has no parser for this kind of file; check it with conftest")
	}
	content, err := io.ReadAll(io.LimitReader(subject.Plan, maxOtherBytes+1))
	if err != nil {
		return err
	}
	format = cmp.Or(format, custom.JSON)
	isBrokenJSON := format == custom.JSON && notJSON != nil && !isTerraformJSON(subject.Name)
	switch {
	case isBrokenJSON && !plan.IsHandWritten(content):
		// It may be what is left of a plan. The plan reader names the fault.
		subject.Plan = io.MultiReader(bytes.NewReader(content), subject.Plan)
		return nil
	case len(content) > maxOtherBytes:
		return fmt.Errorf("the file is no plan, and is larger than the limit of %d MiB", maxOtherBytes>>20)
	case subject.Name == "-" && len(bytes.TrimSpace(content)) == 0:
		return errors.New("the input is empty; check the command that writes it")
	}
	subject.Plan = nil
	subject.Other = &gate.OtherFile{Format: format, Content: content}
	return nil
}

// preview returns the start of the subject's input, and leaves all of the input to be read again.
func preview(subject *gate.Subject) io.Reader {
	if file, ok := subject.Plan.(*io.SectionReader); ok {
		return io.NewSectionReader(file, 0, maxOtherBytes)
	}
	var head bytes.Buffer
	stream := subject.Plan
	subject.Plan = io.MultiReader(&head, stream)
	return io.TeeReader(io.LimitReader(stream, maxOtherBytes), &head)
}

func (f *inputFlags) formatOf(name string) (custom.Format, error) {
	switch {
	case f.parser != "":
		return custom.ParseFormat(f.parser)
	case name == "-" && f.noPlan:
		// This is conftest's default, and YAML includes JSON.
		return custom.YAML, nil
	}
	return custom.FormatOf(name), nil
}
