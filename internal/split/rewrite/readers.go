package rewrite

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/split/graph"
)

// Reader is a data source that reads, or may read, an output that moves.
type Reader struct {
	Position, Address string
	Outputs           []string
	// IsRepointed is false where the patch cannot tell which state it reads, or cannot edit it.
	IsRepointed bool
}

var readerTypes = []string{"terraform_remote_state", "tfe_outputs"}

// readerSearch looks at the repository as the rest of the patch leaves it, since a new root may be a reader too.
type readerSearch struct {
	*patcher
	after *repo.Repository
	// mentioned holds the outputs that move, and whose names occur outside the roots that are split.
	mentioned map[string]bool
}

// repointReaders has each reader of an output that moves read it from the new state.
func (p *patcher) repointReaders() error {
	s := readerSearch{patcher: p, after: p.repository.After(p.Changes), mentioned: map[string]bool{}}
	for _, dir := range s.findFolders() {
		if err := s.repointIn(dir); err != nil {
			return err
		}
	}
	return nil
}

// findFolders lists the folders whose text shows that they read a state, and fills mentioned.
func (s readerSearch) findFolders() []string {
	moved := map[string]bool{}
	own := s.ownFolders()
	for _, w := range s.writers {
		for _, output := range w.MovedOutputs() {
			moved[output] = true
		}
		for _, dir := range w.dirs {
			own[dir] = true
		}
	}
	dirs := map[string]bool{}
	for _, name := range slices.Concat(s.files, slices.Collect(maps.Keys(s.Changes))) {
		if len(moved) == 0 || !source.IsConfigFile(name) {
			continue
		}
		content, _ := s.after.ReadFile(name)
		mentions := func(word string) bool { return bytes.Contains(content, []byte(word)) }
		isLink := func(w *writer) bool { return name == path.Join(w.New, w.stateFile) }
		if slices.ContainsFunc(readerTypes, mentions) && !slices.ContainsFunc(s.writers, isLink) {
			dirs[path.Dir(name)] = true
		}
		for output := range moved {
			if !own[path.Dir(name)] && mentions(output) {
				s.mentioned[output] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}

// moduleIn returns nil for a folder that cannot be read or edited.
func (s readerSearch) moduleIn(dir string) *graph.Module {
	reading, err := s.after.Sources.Read(s.ctx, dir, source.Options{OpenTofu: true})
	if err != nil {
		return nil
	}
	m, err := s.writers[0].ModuleOf(s.ctx, reading.Root)
	if err != nil || m.Opaque {
		return nil
	}
	return m
}

func (s readerSearch) repointIn(dir string) error {
	m := s.moduleIn(dir)
	if m == nil {
		s.UnreadReaders = append(s.UnreadReaders, dir)
		return nil
	}
	editors := hcledit.Editors{}
	for _, n := range m.Nodes {
		if n.Resource.Mode == addr.Data && slices.Contains(readerTypes, n.Resource.Type) {
			if err := s.repoint(dataSourceOf(n), editors); err != nil {
				return err
			}
		}
	}
	for _, editor := range editors {
		if err := s.record(editor.Name, editor.Name, editor.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// dataSource is a block that reads another state, with the references to it.
type dataSource struct {
	*graph.Node
	// named holds the references to single outputs, by output. The others take all the outputs.
	named  map[string][]*graph.Reference
	others []*graph.Reference
}

func dataSourceOf(n *graph.Node) dataSource {
	d := dataSource{Node: n, named: map[string][]*graph.Reference{}}
	for _, user := range n.Module.Nodes {
		for _, r := range user.References {
			steps := addr.PathOf(r.Path)
			switch {
			case r.Target != n || r.OrderOnly():
			case len(steps) > 0 && !slices.Contains([]addr.Step{"outputs", "values", "nonsensitive_values"}, steps[0]):
			case len(steps) > 1:
				d.named[string(steps[1])] = append(d.named[string(steps[1])], r)
			default:
				d.others = append(d.others, r)
			}
		}
	}
	return d
}

// movedOf lists the outputs that move out of a root, and that the data source may read by their names.
func (s readerSearch) movedOf(w *writer, d dataSource) []string {
	return slices.DeleteFunc(w.MovedOutputs(), func(output string) bool {
		// In a root that is split, the output's own name is everywhere and shows nothing.
		isInSplit := s.rootsCalling(d.Module.Dir) > 0 || s.Changes[d.Declarations[0].File.Name] != nil
		mayBeNamed := s.mentioned[output] || isInSplit
		mayBeTaken := len(d.others) > 0 && mayBeNamed
		return d.named[output] == nil && !mayBeTaken
	})
}

func (s readerSearch) repoint(d dataSource, editors hcledit.Editors) error {
	if slices.ContainsFunc(s.writers, func(w *writer) bool { return d.Module.Dir == w.New && d.Name == w.Reader }) {
		return nil
	}
	s.noteReaderOfUnit(d)
	writers := slices.DeleteFunc(slices.Clone(s.writers), func(w *writer) bool {
		return w.root.Unit != nil || len(s.movedOf(w, d)) == 0
	})
	if len(writers) == 0 {
		return nil
	}
	found, err := s.match(d, writers)
	if err != nil || len(found.writers) == 0 {
		return err
	}
	// everywhere holds the outputs that leave every state which the data source reads.
	var anywhere []string
	everywhere := found.writers[0].MovedOutputs()
	for _, w := range found.writers {
		anywhere = append(anywhere, s.movedOf(w, d)...)
		everywhere = slices.DeleteFunc(everywhere, func(name string) bool { return !slices.Contains(w.MovedOutputs(), name) })
	}
	slices.Sort(anywhere)
	anywhere = slices.Compact(anywhere)
	isPlain := func(r *graph.Reference) bool { return len(r.Path) > 0 && r.Splat == nil }
	canEdit := len(found.settings) > 0 && len(d.Declarations) == 1 && !s.isPartlyPrivate(d) &&
		!slices.ContainsFunc(d.others, func(r *graph.Reference) bool { return !isPlain(r) })
	s.Readers = append(s.Readers, Reader{Position: d.Position(), Address: d.Name, Outputs: anywhere, IsRepointed: canEdit})
	if canEdit {
		d.edit(found.settings, anywhere, everywhere, editors)
	}
	return nil
}

// isPartlyPrivate reports whether git ignores or filters a file that declares or reads the data source.
func (s readerSearch) isPartlyPrivate(d dataSource) bool {
	references := slices.Concat(slices.Concat(slices.Collect(maps.Values(d.named))...), d.others)
	return slices.ContainsFunc(references, func(r *graph.Reference) bool { return s.isInPrivateFile(r.From) }) ||
		s.isInPrivateFile(d.Node)
}

// edit points the data source at the new state if it reads nothing that stays, and otherwise gives it a twin.
func (d dataSource) edit(settings Settings, anywhere, everywhere []string, editors hcledit.Editors) {
	file := d.Declarations[0].File
	staying := slices.DeleteFunc(slices.Collect(maps.Keys(d.named)), func(output string) bool {
		return slices.Contains(everywhere, output)
	})
	if len(staying)+len(d.others) == 0 {
		d.relocate(editors.Of(file), settings)
		return
	}
	twin := d.Resource
	isTaken := func(name string) bool { return d.Module.Node(twin.Kind()+"."+name) != nil }
	twin.Name = hcledit.Unique(twin.Name+"_"+Suffix, isTaken)
	draft := file.Edit()
	d.relocate(draft, settings)
	draft.Replace(d.Block().LabelRanges[1], hcledit.Quote(twin.Name))
	end := d.Block().Range()
	end.Start = end.End
	editors.Of(file).Replace(end, "\n\n# The outputs that moved to the workloads root.\n"+draft.Edited(d.Block().Range()))

	merged := d.others
	for _, output := range anywhere {
		for _, r := range d.named[output] {
			if slices.Contains(everywhere, output) || r.Splat != nil {
				editors.Of(r.File).Replace(r.SubjectRange, twin.String())
			} else {
				merged = append(merged, r)
			}
		}
	}
	for _, r := range merged {
		all := hcl.RangeBetween(r.SubjectRange, r.Path[0].SourceRange())
		selection := strings.TrimPrefix(r.File.Text(all), r.File.Text(r.SubjectRange))
		editors.Of(r.File).Replace(all, fmt.Sprintf("merge(%s, %s%s)", r.File.Text(all), twin, selection))
	}
}

// relocate gives the data source other settings. Where its config is no plain object, they are merged into it.
func (d dataSource) relocate(editor *hcledit.Editor, settings Settings) {
	rest := Settings{}
	for name, value := range settings {
		if expr := d.setting(name); expr != nil {
			editor.Replace(expr.Range(), value)
		} else {
			rest[name] = value
		}
	}
	if config, file := d.Argument("config"); len(rest) > 0 {
		editor.Replace(config.Expr.Range(), fmt.Sprintf("merge(%s, %s)", file.Text(config.Expr.Range()), rest.oneLine()))
	}
}

// pathTo returns the way to one of the backend's settings in the data source's arguments.
func (d dataSource) pathTo(setting string) addr.Path {
	switch {
	case d.Resource.Type != "tfe_outputs":
		return addr.ParsePath("config." + setting)
	case setting == workspaceName:
		return addr.Path{"workspace"}
	}
	return addr.ParsePath(setting)
}

// setting returns the expression that is written for a setting, or nil.
func (d dataSource) setting(name string) hcl.Expression {
	steps := d.pathTo(name)
	attribute, _ := d.Argument(string(steps[0]))
	if attribute == nil {
		return nil
	}
	var expr hcl.Expression = attribute.Expr
	for _, step := range steps[1:] {
		if expr = hcledit.ObjectItem(expr, string(step)); expr == nil {
			return nil
		}
	}
	return expr
}

// settingText returns an expression that has a setting's value. It is empty if the setting is left out.
func (d dataSource) settingText(name string) string {
	if expr := d.setting(name); expr != nil {
		return d.Declarations[0].File.Text(expr.Range())
	}
	config, file := d.Argument("config")
	if config == nil {
		return ""
	}
	if _, diagnostics := hcl.ExprMap(config.Expr); !diagnostics.HasErrors() {
		return ""
	}
	return file.Text(config.Expr.Range()) + "." + name
}
