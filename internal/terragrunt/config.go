package terragrunt

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
)

// file is a configuration file as one unit sees it.
type file struct {
	*reading
	eval.Env
	name string
	body model.Object
	// dir is what get_terragrunt_dir gives: for an included file, the includer's folder.
	dir        string
	isIncluded bool
	included   []include
	// names are those that its expressions can refer to.
	names model.Object
	// templateDepth counts the templates through which a template was reached.
	templateDepth int
}

// include is an include block.
type include struct {
	label string
	// path is empty if the file could not be found.
	path     string
	strategy string
	config   config
}

// config is what a file sets, with its includes merged in.
type config struct {
	locals model.Object
	inputs *eval.Term
	// hasTerraform is set by a terraform block, which holds the fields up to hooks.
	hasTerraform    bool
	source, version *eval.Term
	excludeFromCopy []*eval.Term
	extraArguments  []block
	hooks           []block
	generate        []block
	dependencies    []block
	remoteState     block
	// others are the names of all the file's blocks and attributes.
	others []string
}

// block is a labelled block.
type block struct {
	kind, label string
	*eval.Term
	// isOwn is set if it is written for this unit, and not in an included file.
	isOwn bool
	// file is the path in the checkout where it is written.
	file string
}

var (
	// dependency stands for the outputs of other units. Their mocks are not what an apply gets.
	dependency = eval.Unknown(eval.OtherState, "dependency")
	unknown    = eval.Unknown(eval.Opaque, "")
)

// openFile parses a file, and gives it the names that every kind of file has.
func (r *reading) openFile(name, dir string) (*file, error) {
	body, err := r.parse(name)
	f := &file{reading: r, name: name, body: body, dir: dir, names: model.Object{"dependency": dependency}}
	f.Env = r.evaluator.File(f.names, f.function)
	locals := model.Object{}
	for _, definitions := range source.Blocks(body["locals"]) {
		maps.Copy(locals, f.bound(definitions))
	}
	f.names["local"] = locals
	if path.Base(name) != valuesFile {
		f.names["values"] = r.valuesIn(dir)
	}
	return f, err
}

// bound makes a term of each member, so that it is evaluated once.
func (f *file) bound(object model.Object) model.Object {
	terms := make(model.Object, len(object))
	for name, expr := range object {
		terms[name] = f.Term(expr)
	}
	return terms
}

// loadUnit evaluates the unit's configuration, with what its stack adds.
func (r *reading) loadUnit() (config, error) {
	if found := r.componentAt(r.unit); found != nil && !r.enter(found) {
		return config{}, nil
	}
	c, err := r.load(configIn(r.files, r.unit), r.unit, nil)
	if err != nil {
		return c, err
	}
	name := path.Join(r.unit, autoincludeFile)
	if placed := r.placed[r.unit]; placed.autoinclude() != nil {
		c = r.merged(c, r.stackFile(placed.file).settings(placed.autoinclude()), shallow)
	} else if r.noteRead(name) {
		added, err := r.load(name, r.unit, nil)
		if err != nil {
			return c, err
		}
		c = r.merged(c, added, shallow)
	}
	// This finds every file that a later question about an input could read.
	c.inputs.Value()
	return c, nil
}

// load evaluates a configuration file. The includer is nil unless the file is included.
func (r *reading) load(name, dir string, includer *file) (config, error) {
	f, err := r.openFile(name, dir)
	if err != nil {
		return config{}, err
	}
	f.isIncluded = includer != nil
	f.addFeatures(includer)
	// Terragrunt allows only one level of includes.
	if !f.isIncluded {
		if err := f.loadIncludes(); err != nil {
			return config{}, err
		}
	}
	// The file wins over its includes, and a later include over an earlier one.
	result := f.settings(f.body)
	for _, include := range slices.Backward(f.included) {
		if include.strategy != noMerge {
			result = r.merged(include.config, result, include.strategy)
		}
	}
	result.locals = f.names["local"].(model.Object)
	// Terragrunt evaluates every local, and so stops at a broken file that any of them reads.
	if dir == r.unit {
		for _, name := range slices.Sorted(maps.Keys(result.locals)) {
			f.Value(result.locals[name])
		}
	}
	return result, nil
}

// addFeatures takes each flag at its default, as scan does with variables. A unit and its includes share them.
func (f *file) addFeatures(includer *file) {
	features := model.Object{}
	if includer != nil {
		features = includer.names["feature"].(model.Object)
	}
	for _, flag := range f.blocks("feature", f.body) {
		if value := flag.At("default"); value != nil && features[flag.label] == nil {
			features[flag.label] = model.Object{"value": value}
		}
	}
	f.names["feature"] = features
}

// loadIncludes evaluates each path as if there were no includes, as Terragrunt does.
func (f *file) loadIncludes() (err error) {
	var all []include
	exposed := model.Object{}
	for _, block := range f.blocks("include", f.body) {
		found := include{label: block.label, config: config{inputs: f.Term(unknown)}}
		found.strategy, _ = block.At("merge_strategy").Text()
		exposed[block.label] = unknown
		if name, ok := f.locate(f.dir, block.At("path")); ok && f.noteRead(name) {
			found.path = name
			found.config, err = f.load(name, f.dir, f)
			if err != nil {
				return err
			}
			exposed[block.label] = found.config.exposed()
		}
		if f.dir == f.unit {
			f.noteInclude(found, block)
		}
		all = append(all, found)
	}
	f.included = all
	f.names["include"] = exposed
	if unlabelled := exposed[""]; unlabelled != nil {
		f.names["include"] = unlabelled
	}
	return nil
}

func (f *file) noteInclude(found include, written block) {
	if found.path != "" {
		f.includes = append(f.includes, Include{found.label, f.original(found.path)})
		return
	}
	unread := model.Unread{Kind: model.UnreadInclude, Position: f.shown(written.At("path"))}
	if f.lacksValues() {
		unread.Kind = model.UnreadStack
	}
	f.unread = append(f.unread, unread)
}

// lacksValues reports whether the file is written for a stack, and none gives it values.
func (f *file) lacksValues() bool {
	none, isObject := f.names["values"].(model.Object)
	if !isObject || len(none) > 0 || f.placed[f.dir].Body != nil {
		return false
	}
	return slices.ContainsFunc(f.body.Variables(), func(t hcl.Traversal) bool { return t.RootName() == "values" })
}

// blocks returns a body's blocks of one kind. An include may have no label.
func (f *file) blocks(kind string, body model.Object) []block {
	var all []block
	for _, written := range source.LabelledBlocks(body[kind]) {
		all = append(all, f.block(kind, written.Label, f.Term(f.bound(written.Body))))
	}
	return all
}

func (f *file) block(kind, label string, body *eval.Term) block {
	return block{kind: kind, label: label, Term: body, isOwn: !f.isIncluded, file: f.original(f.name)}
}

// settings returns what a body itself sets.
func (f *file) settings(body model.Object) config {
	own := config{inputs: f.Term(body["inputs"]), others: slices.Collect(maps.Keys(body))}
	own.dependencies = f.blocks("dependency", body)
	own.remoteState = f.block("remote_state", "", f.Term(body["remote_state"]))
	for _, state := range source.Blocks(body["remote_state"]) {
		own.remoteState.Term = f.Term(state)
	}
	for _, terraform := range source.Blocks(body["terraform"]) {
		own.hasTerraform = true
		own.source = f.Term(terraform["source"])
		own.version = f.Term(terraform["version"])
		own.excludeFromCopy, _ = f.Term(terraform["exclude_from_copy"]).Elements()
		own.extraArguments = f.blocks("extra_arguments", terraform)
		own.hooks = append(f.blocks("before_hook", terraform), f.blocks("after_hook", terraform)...)
	}
	if _, isAttribute := body["generate"].(hclsyntax.Expression); !isAttribute {
		own.generate = f.blocks("generate", body)
		return own
	}
	all := f.Term(body["generate"])
	labels, isComplete := all.Keys()
	for _, label := range labels {
		own.generate = append(own.generate, f.block("generate", label, all.At(addr.Step(label))))
	}
	if !isComplete {
		own.generate = append(own.generate, block{kind: "generate", Term: all})
	}
	return own
}

// The values of an include's merge_strategy. Any other counts as shallow.
const (
	shallow = "shallow"
	deep    = "deep"
	noMerge = "no_merge"
)

// merged lays one configuration over another.
func (r *reading) merged(under, over config, strategy string) config {
	c := config{
		inputs:          eval.Merged(under.inputs, over.inputs, strategy == deep),
		hasTerraform:    under.hasTerraform || over.hasTerraform,
		source:          cmp.Or(over.source, under.source),
		version:         cmp.Or(over.version, under.version),
		excludeFromCopy: under.excludeFromCopy,
		extraArguments:  overridden(under.extraArguments, over.extraArguments),
		hooks:           overridden(under.hooks, over.hooks),
		generate:        overridden(under.generate, over.generate),
		dependencies:    overridden(under.dependencies, over.dependencies),
		remoteState:     under.remoteState,
		others:          slices.Concat(under.others, over.others),
	}
	if over.remoteState.Term != nil {
		c.remoteState = over.remoteState
	}
	if c.source.Value().IsNull() {
		c.source = under.source
	}
	// A shallow merge of two terraform blocks drops the upper one's list.
	if strategy == deep || !under.hasTerraform {
		c.excludeFromCopy = slices.Concat(under.excludeFromCopy, over.excludeFromCopy)
	}
	return c
}

func overridden(under, over []block) []block {
	all := slices.Clone(under)
	for _, b := range over {
		isSame := func(other block) bool { return other.kind == b.kind && other.label == b.label }
		if i := slices.IndexFunc(all, isSame); i >= 0 {
			all[i] = b
		} else {
			all = append(all, b)
		}
	}
	return all
}

func isTrue(t *eval.Term) bool {
	text, _ := t.Text()
	return text == "true"
}

// term makes a term of an expression that refers to nothing.
func (r *reading) term(expr model.Expr) *eval.Term { return r.evaluator.Root().Env().Term(expr) }

// exposed is the configuration as read_terragrunt_config and an exposed include give it.
func (c config) exposed() model.Object {
	all := model.Object{}
	for _, name := range c.others {
		all[name] = unknown
	}
	if all["dependency"] != nil {
		all["dependency"] = dependency
	}
	generate := model.Object{}
	for _, b := range c.generate {
		generate[b.label] = b.Term
	}
	all["generate"] = generate
	all["locals"] = c.locals
	if c.inputs != nil {
		all["inputs"] = c.inputs
	}
	if c.remoteState.Term != nil {
		all["remote_state"] = c.remoteState.Term
	}
	if c.source != nil {
		all["terraform"] = model.Object{"source": c.source}
	}
	return all
}
