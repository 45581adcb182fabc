package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/fix"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/tree"
)

type fixFlags struct {
	catalogFlag
	names     nameFlags
	recursive bool
	ignore    string
	write     bool
	options   fix.Options
}

func (a *app) fixCommand() *cobra.Command {
	var f fixFlags
	cmd := &cobra.Command{
		Use:   "fix [DIR | FILE]...",
		Short: "Print the edits that remove findings, or make them",
		Long: "Print a diff that removes the findings which have a safe fix, or make the edits with --write.\n" +
			"It changes no state and runs none of your code. It exits 1 if a failure would remain, and says why.",
		Example: "  plangate fix envs/prod\n" +
			"  plangate fix --recursive --write\n" +
			"  plangate fix --cluster data.aws_eks_cluster.main --auth exec",
		RunE: func(cmd *cobra.Command, args []string) error { return a.fix(cmd.Context(), &f, args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.settings, "settings", "", "YAML file of settings; what it waives or turns off is not fixed")
	f.names.add(flags)
	flags.BoolVarP(&f.recursive, "recursive", "r", false, "fix every root module in and below the folder")
	flags.StringVar(&f.ignore, "ignore", "", "regular expression of paths to leave out of the search for roots")
	flags.BoolVarP(&f.write, "write", "w", false, "edit the files, and print no diff")
	flags.StringVar(&f.options.Cluster, "cluster", "",
		"one root's cluster, if its source does not show it: a lookup, an EKS ARN, a gke_ context or an AKS ID")
	flags.StringVar(&f.options.Auth, "auth", "",
		"credentials in place of the cloud's usual ones: "+strings.Join(fix.AuthNames(), ", "))
	return cmd
}

// fix goes on past a root that cannot be read, and reports it at the end.
func (a *app) fix(ctx context.Context, f *fixFlags, paths []string) error {
	g, err := f.gate()
	if err != nil {
		return err
	}
	if f.options.Auth != "" && !slices.Contains(fix.AuthNames(), f.options.Auth) {
		return fmt.Errorf("--auth must be one of %s", strings.Join(fix.AuthNames(), ", "))
	}
	subjects, unread := f.find(ctx, g, paths)
	if f.options.Cluster != "" && len(subjects) > 1 {
		return fmt.Errorf("--cluster is for one root, and these paths hold %d", len(subjects))
	}
	// A diff must be all that a pipe to git apply gets.
	account := a.stderr
	if f.write {
		account = a.stdout
	}
	var patches patchSet
	defer patches.close()
	var results []fixedRoot
	for _, subject := range subjects {
		result, err := patches.add(ctx, g, subject, f.options)
		if err != nil {
			unread = errors.Join(unread, subject.Wrap(err))
			continue
		}
		results = append(results, fixedRoot{subject.Name, result})
	}
	if err := patches.deliver(ctx, a.stdout, f.write); err != nil {
		return err
	}
	if len(results) == 0 && unread != nil {
		return unread
	}
	if describeFixes(account, results, f.write) > 0 {
		a.code = exitFindings
	}
	return unread
}

func (f *fixFlags) find(ctx context.Context, g *gate.Gate, paths []string) (subjects []gate.Subject, unread error) {
	search, err := (&scanFlags{names: f.names, recursive: f.recursive, ignore: f.ignore}).search(paths)
	if err != nil {
		return nil, err
	}
	for subject, err := range g.Find(ctx, search) {
		if _, isUnaffected := errors.AsType[*repo.Unaffected](err); err == nil {
			subjects = append(subjects, subject)
		} else if !isUnaffected {
			unread = errors.Join(unread, err)
		}
	}
	return subjects, unread
}

// patch is the changes to one checkout.
type patch struct {
	*tree.WorkTree
	changes tree.Changes
}

type patchSet []*patch

func (p *patchSet) add(
	ctx context.Context, g *gate.Gate, subject gate.Subject, options fix.Options,
) (fix.Result, error) {
	place, err := subject.Source()
	if err != nil {
		return fix.Result{}, err
	}
	at := slices.IndexFunc(*p, func(known *patch) bool { return known.Top == place.Root.Top })
	if at < 0 {
		files, err := place.Root.WorkTree(ctx)
		if err != nil {
			return fix.Result{}, err
		}
		at = len(*p)
		*p = append(*p, &patch{WorkTree: files})
	}
	own := (*p)[at]
	options.MayEdit = own.mayEdit
	result, err := g.Fix(ctx, subject, own.changes, options)
	if err == nil {
		own.changes = result.Changes
	}
	return result, err
}

func (p *patch) mayEdit(name string) error {
	if p.Private(name) {
		return fmt.Errorf("git ignores or filters %s", text.Span(name))
	}
	return nil
}

func (p *patchSet) close() {
	for _, own := range *p {
		own.Close()
	}
}

func (p *patchSet) deliver(ctx context.Context, w io.Writer, inPlace bool) error {
	for _, own := range *p {
		var err error
		switch {
		case len(own.changes) == 0:
		case inPlace:
			err = own.write()
		default:
			err = own.print(ctx, w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *patch) print(ctx context.Context, w io.Writer) error {
	diff, err := p.Patch(ctx, p.changes)
	if err == nil {
		_, err = w.Write(diff)
	}
	return err
}

// write only changes files that exist, and so keeps their modes.
func (p *patch) write() error {
	for _, name := range slices.Sorted(maps.Keys(p.changes)) {
		if err := os.WriteFile(filepath.Join(p.Top, name), p.changes[name].Content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

type fixedRoot struct {
	name string
	fix.Result
}

// describeFixes says what became of each finding, and returns the number of failures that remain.
func describeFixes(w io.Writer, roots []fixedRoot, isWritten bool) (failures int) {
	fixed := 0
	for _, root := range roots {
		describe := func(label string, f finding.Finding) {
			fmt.Fprintf(w, "%s - %s - %s: %s\n", label, text.Line(root.name), f.Rule, f.Message)
		}
		for _, f := range root.Fixed {
			describe("FIXED", f)
		}
		for _, note := range root.Notes {
			writeDetail(w, "Note:", note)
		}
		for _, left := range root.Left {
			if left.IsFailure() {
				failures++
			}
			switch {
			case left.Why != "":
				describe("LEFT", left.Finding)
				writeDetail(w, "Why:", left.Why+".")
			case left.IsFailure():
				describe("LEFT", left.Finding)
				writeDetail(w, "Why:", "there is no automatic edit for it. "+left.Fix)
			}
		}
		fixed += len(root.Fixed)
	}
	summary := "%s fixed, %s left\n"
	if !isWritten {
		summary = "%s fixed by this diff, %s left\n"
	}
	fmt.Fprintf(w, summary, text.Count(fixed, "finding"), text.Count(failures, "failure"))
	return failures
}

func writeDetail(w io.Writer, label, prose string) {
	const width = 88
	for _, line := range text.Wrap(text.Line(prose), width) {
		fmt.Fprintf(w, "     %-6s %s\n", label, line)
		label = ""
	}
}
