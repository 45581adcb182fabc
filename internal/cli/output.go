package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/tree"
)

// outputFlags decide what is printed and written, and the exit code.
type outputFlags struct {
	report.Options
	format                 string
	noColor, quiet, noFail bool
	// reports are the values of --output-file, and files what they were parsed into.
	reports []string
	files   []reportFile
}

type reportFile struct {
	format report.Format
	name   string
}

func (f *outputFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	formats := report.Formats()
	flags.StringVarP(&f.format, "output", "o", string(report.Text), "output format: "+strings.Join(formats, ", "))
	flags.StringSliceVar(&f.reports, "output-file", nil, "also write a format to a file, as `FORMAT=FILE` (repeatable)")
	flags.BoolVar(&f.Comment, "comment", false, "write the text for the reader of a pull request's comment")
	flags.BoolVar(&f.noColor, "no-color", false, "never use colour")
	flags.BoolVar(&f.quiet, "quiet", false, "print nothing when the check passes")
	flags.BoolVar(&f.FailOnWarn, "fail-on-warn", false, "exit 1 on warnings and 2 on failures")
	flags.BoolVar(&f.noFail, "no-fail", false, "exit 0 on findings; exit 3 still means that nothing was checked")
	flags.BoolVar(&f.SuppressExceptions, "suppress-exceptions", false, "do not list waived findings and exceptions")
	flags.BoolVar(&f.JUnitHideMessage, "junit-hide-message", false, "leave the message out of JUnit test names")
	flags.BoolVar(&f.GitHubHidePassed, "github-hide-passed", false, "leave out GitHub groups that have no findings")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// begin settles the format, which errors are then written in.
func (a *app) begin(f *outputFlags) error {
	format, err := report.ParseFormat(f.format)
	if err != nil {
		return err
	}
	a.format = format
	a.isComment = f.Comment || format == report.Atlantis
	for _, value := range f.reports {
		name, file, _ := strings.Cut(value, "=")
		format, err := report.ParseFormat(name)
		if err != nil {
			return fmt.Errorf("--output-file: %w", err)
		}
		if file == "" {
			return fmt.Errorf("--output-file %s needs a file, as in --output-file %[1]s=FILE", name)
		}
		f.files = append(f.files, reportFile{format: format, name: file})
	}
	return nil
}

// finishPartly writes the results of what could be checked, and returns the error about the rest.
func (a *app) finishPartly(f *outputFlags, results []finding.Result, unchecked error) error {
	// Atlantis judges the text alone, and must not find a pass at the start of it.
	cannotShowResults := len(results) == 0 || a.format == report.Atlantis
	if unchecked != nil && cannotShowResults {
		return unchecked
	}
	f.Unchecked = unchecked
	return errors.Join(a.finish(f, results), unchecked)
}

// finish writes the results and sets the exit code.
func (a *app) finish(f *outputFlags, results []finding.Result) error {
	code := exitCode(results, f.FailOnWarn)
	if !f.noFail {
		a.code = code
	}
	options := a.sign(f.Options, results)
	options.InRepository = repositoryPaths()
	var err error
	options.Help, err = rules.Help()
	if err != nil {
		return err
	}
	for _, file := range f.files {
		write := func(w io.Writer) error { return report.Write(w, file.format, results, options) }
		err = errors.Join(err, writeFile(file.name, write))
	}

	// Atlantis drops a step that prints nothing, and takes a pass at the start for the verdict.
	isAtlantis := a.format == report.Atlantis
	isSilent := f.quiet && code == exitPass && !isAtlantis && !a.isPolicyCheck
	if isSilent || (isAtlantis && err != nil) {
		return err
	}
	options.Color = !f.noColor && os.Getenv("NO_COLOR") == "" && isTerminal(a.stdout)
	return errors.Join(report.Write(a.stdout, a.format, results, options), err)
}

// sign says what made the results, and adds what a policy check has to say of its server.
func (a *app) sign(options report.Options, results []finding.Result) report.Options {
	options.Version = currentVersion()
	options.Signed = a.isPolicyCheck
	if len(results) > 0 {
		last := &results[len(results)-1]
		last.Notices = slices.Concat(last.Notices, a.notices)
	}
	return options
}

func exitCode(results []finding.Result, failOnWarn bool) int {
	failed := finding.Count(results, finding.Fail) > 0
	warned := finding.BlockingWarnings(results) > 0
	switch {
	case failed && failOnWarn:
		return exitFailures
	case failed, warned && failOnWarn:
		return exitFindings
	}
	return exitPass
}

// repositoryPaths returns a function that gives a file's path from the top of its
// work tree. It leaves alone whatever is in none.
func repositoryPaths() func(string) string {
	working, _ := tree.RealPath(".")
	workingTop, _ := tree.GitTop(working)
	known := map[string]string{}
	inRepository := func(name string) string {
		// A file that is a link is shown by its own name.
		dir, base := filepath.Split(name)
		parent, err := tree.RealPath(dir + ".")
		if _, statErr := os.Lstat(name); err != nil || statErr != nil {
			return name
		}
		full := filepath.Join(parent, base)
		ownTop, _ := tree.GitTop(full)
		for _, top := range []string{workingTop, ownTop} {
			if inner, ok := tree.Below(top, full); ok {
				return inner
			}
		}
		return name
	}
	return func(name string) string {
		if _, ok := known[name]; !ok {
			known[name] = inRepository(name)
		}
		return known[name]
	}
}

// forReader keeps the place of the checkout on the server out of a comment.
func (a *app) forReader(err error) error {
	if !a.isComment {
		return err
	}
	working, _ := os.Getwd()
	top, ok := tree.GitTop(working)
	if !ok || filepath.Dir(top) == top {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), top+string(filepath.Separator), ""))
}
