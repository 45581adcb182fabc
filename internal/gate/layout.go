package gate

import (
	"slices"

	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
)

// layout is a root module's files as Terraform would find them: as they are, or
// as Terragrunt would assemble them.
type layout struct {
	reader  *source.Reader
	dir     string
	options source.Options
	// root is set for a folder whose kind must be told from its signs.
	root    *repo.Root
	notices []string
}

// layouts gives several only for a unit whose source or generated code hangs on an unknown condition.
func (s Source) layouts(fetch terragrunt.Fetch) ([]layout, error) {
	plain := []layout{{reader: s.Reader, dir: s.Dir, options: source.Options{Values: s.Values}, root: s.Root}}
	if s.Root == nil {
		return plain, nil
	}
	assemblies, err := s.Root.Assemblies(fetch)
	if err != nil || len(assemblies) == 0 {
		return plain, err
	}
	layouts := make([]layout, len(assemblies))
	for i, a := range assemblies {
		layouts[i] = layout{reader: s.Reader.In(a.Tree), dir: a.Dir, options: a.Options, notices: a.Notices}
		layouts[i].options.Values = slices.Concat(a.Options.Values, s.Values)
	}
	return layouts, nil
}

var kindNotices = map[repo.Kind]string{
	repo.Reusable: "This is taken for a reusable module, whose caller configures its providers.",
	repo.Fragment: "This is taken for a fragment of a module, since it uses what it does not declare. " +
		"It cannot be planned as it stands, so it is not blamed for having no provider.",
}

// begin starts a reading's inspection, and marks a reading whose providers its caller configures.
func (l layout) begin(reading source.Reading) inspection {
	in := inspection{notices: slices.Clip(l.notices)}
	if reading.KnowsRemote {
		in.notices = append(in.notices, "The module of this unit is not downloaded, so the catalogue stood in for it.")
	}
	if l.root != nil {
		if kind := l.root.Kind(reading.Summary); kind != repo.Deployable {
			reading.Reusable = true
			in.notices = append(in.notices, kindNotices[kind])
		}
	}
	return in
}
