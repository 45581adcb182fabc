package source

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
)

// Summary is what a module's own files say about how it is meant to be used.
type Summary struct {
	// Module's calls are followed only in the summary of a Reading.
	Module *model.Module
	// HasBackend is set by a backend or cloud block, and NamesState by one with
	// settings. Terragrunt asks for an empty one in the modules that it deploys.
	HasBackend, NamesState bool
	// TakesAliases is set by configuration_aliases.
	TakesAliases bool
}

func (m decoded) summary() Summary {
	return Summary{Module: m.Module, HasBackend: m.hasBackend, NamesState: m.namesState, TakesAliases: m.takesAliases}
}

// Summarize reads the module in a folder without following its calls.
func (r *Reader) Summarize(ctx context.Context, dir string) (Summary, error) {
	m, err := r.folders(ctx, true).decode(dir, finding.Position{})
	return m.summary(), err
}

// LocalCalls returns the folders that the module in a folder calls, under either
// Terraform or OpenTofu. It also reports whether the module could call any other.
func (r *Reader) LocalCalls(ctx context.Context, dir string) (children []string, hasUnknown bool) {
	for _, openTofu := range []bool{false, true} {
		folders := r.folders(ctx, openTofu)
		m, err := folders.decode(dir, finding.Position{})
		if err == nil {
			root := &model.Root{Module: m.Module}
			// Checking the folder later reports a tfvars file that cannot be read.
			_ = r.setVariables(root, dir, nil)
			newOriginReader(ctx, root).resolve(m, nil)
			children = append(children, r.children(dir, m)...)
		}
		isUnread := err != nil && !errors.Is(err, ErrNoFiles)
		isUnsettled := err == nil && m.hasUnsettledSource()
		hasUnknown = hasUnknown || isUnread || isUnsettled
		if !folders.sawTofu {
			break
		}
	}
	slices.Sort(children)
	return slices.Compact(children), hasUnknown
}

// hasUnsettledSource reports whether a call's source is unknown, or may differ with the variables.
func (m decoded) hasUnsettledSource() bool {
	for name, call := range m.Calls {
		_, isPlain := plainText(m.origins[name].source)
		mayDiffer := call.ChosenByVariable && !isPlain
		if call.Source == "" || mayDiffer {
			return true
		}
	}
	return false
}

// children returns the folders that a module's calls name by a local path, whether they are there or not.
func (r *Reader) children(dir string, m decoded) []string {
	var children []string
	for _, call := range m.Calls {
		if !call.Local() {
			continue
		}
		child, err := r.localDir(dir, call.Source)
		switch {
		case err == nil:
			children = append(children, child)
		case errors.Is(err, fs.ErrNotExist):
			children = append(children, localPath(dir, call.Source))
		}
	}
	return children
}

// localDir returns the folder that a local source names.
func (r *Reader) localDir(from, source string) (string, error) {
	return r.tree.Dir(localPath(from, source))
}

func localPath(from, source string) string {
	return path.Join(from, strings.ReplaceAll(source, `\`, "/"))
}
