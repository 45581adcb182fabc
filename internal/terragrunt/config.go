package terragrunt

import (
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
)

// file is a configuration file as one unit sees it.
type file struct {
	*reading
	name string
	// dir is what get_terragrunt_dir gives: for an included file, the includer's folder.
	dir        string
	isIncluded bool
	included   []include
	functions  map[string]eval.Function
}

// include is an include block.
type include struct {
	label string
	// path is empty if the file could not be found.
	path     string
	strategy mergeStrategy
	config   config
}

// config is what a file sets, with its includes merged in. An attribute that is
// not set is cty.NilVal.
type config struct {
	locals cty.Value
	inputs cty.Value
	// source and version are those of the terraform block.
	source, version cty.Value
	sourceAt        finding.Position
	generate        map[string]cty.Value
	extraArguments  []labelled[cty.Value]
	// others are the names of the file's other blocks and attributes.
	others []string
}

// labelled is a block with its label.
type labelled[T any] struct {
	label string
	body  T
}

// load evaluates a configuration file.
func (r *reading) load(name, dir string, isIncluded bool) (config, error) {
	r.noteRead(name)
	body, err := r.parse(name)
	if err != nil {
		return config{}, err
	}
	f := &file{reading: r, name: name, dir: dir, isIncluded: isIncluded}
	f.functions = f.functionTable()
	s := scope{file: f}.with("dependency", dependency).with("values", f.stackValues())
	// Terragrunt allows only one level of includes.
	if !isIncluded {
		if err := s.loadIncludes(body["include"]); err != nil {
			return config{}, err
		}
	}
	s = s.with("include", f.exposed()).with("feature", s.features(body["feature"]))
	locals := s.locals(body["locals"])
	own := s.with("local", locals).settings(body)

	// The file wins over its includes, and a later include over an earlier one.
	result := own
	inputs := merged(shallow, own.inputs)
	for _, include := range slices.Backward(f.included) {
		if include.strategy != noMerge {
			result = include.config.overriddenBy(result)
			inputs = merged(include.strategy, include.config.inputs, inputs)
		}
	}
	result.inputs = inputs
	result.locals = locals
	return result, nil
}

// loadIncludes evaluates each path as if there were no includes, as Terragrunt does.
func (s scope) loadIncludes(expr model.Expr) error {
	var all []include
	for _, block := range includeBlocks(expr) {
		strategy, _ := knownText(s.value(block.body["merge_strategy"]))
		found := include{label: block.label, strategy: mergeStrategy(strategy)}
		name, ok := s.locate(s.dir, s.value(block.body["path"]))
		if ok && s.exists(name) {
			found.path = name
			var err error
			found.config, err = s.load(name, s.dir, true)
			if err != nil {
				return err
			}
			if s.name == s.configIn(s.unit) {
				s.includes = append(s.includes, name)
			}
		} else {
			found.config.inputs = unknown
			s.addGap(s.missingInclude(block.body))
		}
		all = append(all, found)
	}
	s.included = all
	return nil
}

func (s scope) missingInclude(block model.Object) Gap {
	gap := Gap{
		Kind:     MissingSettings,
		Position: s.position(block["path"]),
		Cause:    "a file that this Terragrunt unit includes was not found, or its path is known only in a run",
		Fix:      "Scan a checkout that holds the included file, or check the unit's plan with `plangate test`.",
	}
	body, _ := s.parse(s.name)
	usesValues := slices.ContainsFunc(body.Variables(), func(t hcl.Traversal) bool { return t.RootName() == "values" })
	if usesValues && isPlaceholder(s.variables["values"]) {
		gap.Kind = MissingStack
		gap.Cause = "this is a template for the units of a stack, and its includes are not found from here"
		gap.Fix = "Run `terragrunt stack generate` and scan the units that it writes. `--ignore` leaves the template out."
	}
	return gap
}

// exposed is the value of the variable include.
func (f *file) exposed() cty.Value {
	all := map[string]cty.Value{}
	for _, include := range f.included {
		value := unknown
		if include.path != "" {
			value = include.config.value()
		}
		if include.label == "" {
			return value
		}
		all[include.label] = value
	}
	return cty.ObjectVal(all)
}

// stackValues returns what a stack wrote beside the unit when it generated it.
func (f *file) stackValues() cty.Value {
	name := path.Join(f.dir, valuesFile)
	if !f.exists(name) {
		return unknown
	}
	body, err := f.parse(name)
	if err != nil {
		f.fail(err)
		return unknown
	}
	return scope{file: f}.value(body)
}

// features takes each flag at its default, as scan does with variables.
func (s scope) features(expr model.Expr) cty.Value {
	all := map[string]cty.Value{}
	for _, block := range labelledBlocks(expr) {
		if value := s.value(block.body["default"]); isSet(value) {
			all[block.label] = cty.ObjectVal(map[string]cty.Value{"value": value})
		}
	}
	for _, include := range s.included {
		if slices.Contains(include.config.others, "feature") {
			all[otherKeys] = unknown
		}
	}
	return cty.ObjectVal(all)
}

// locals evaluates each local after those that it refers to.
func (s scope) locals(expr model.Expr) cty.Value {
	definitions := model.Object{}
	for _, block := range source.Blocks(expr) {
		maps.Copy(definitions, block)
	}
	names := slices.Sorted(maps.Keys(definitions))
	values := map[string]cty.Value{}
	var evaluate func(name string) cty.Value
	evaluate = func(name string) cty.Value {
		if _, started := values[name]; started {
			return values[name]
		}
		// A local that refers to itself, directly or not, finds this value.
		values[name] = unknown
		needed := map[string]cty.Value{}
		for _, other := range localsIn(definitions[name], names) {
			needed[other] = evaluate(other)
		}
		values[name] = s.with("local", cty.ObjectVal(needed)).value(definitions[name])
		return values[name]
	}
	for _, name := range names {
		evaluate(name)
	}
	return cty.ObjectVal(values)
}

// localsIn returns those of the sorted names that an expression may use as locals.
func localsIn(expr model.Expr, names []string) []string {
	var used []string
	for _, traversal := range expr.Variables() {
		if traversal.RootName() != "local" {
			continue
		}
		if len(traversal) == 1 {
			return names
		}
		var name string
		switch step := traversal[1].(type) {
		case hcl.TraverseAttr:
			name = step.Name
		case hcl.TraverseIndex:
			name, _ = textOf(step.Key)
		}
		if _, defined := slices.BinarySearch(names, name); defined {
			used = append(used, name)
		}
	}
	return used
}

// settings evaluates what a file itself sets.
func (s scope) settings(body model.Object) config {
	own := config{
		inputs:   s.value(body["inputs"]),
		generate: s.generateBlocks(body["generate"]),
		others:   slices.Sorted(maps.Keys(body)),
	}
	for _, terraform := range source.Blocks(body["terraform"]) {
		own.source = s.value(terraform["source"])
		own.version = s.value(terraform["version"])
		own.sourceAt = s.position(terraform["source"])
		for _, block := range labelledBlocks(terraform["extra_arguments"]) {
			own.extraArguments = append(own.extraArguments, labelled[cty.Value]{block.label, s.value(block.body)})
		}
	}
	return own
}

// overriddenBy returns the configuration with the blocks of another laid over its own.
func (c config) overriddenBy(over config) config {
	if isSet(over.source) {
		c.source = over.source
		c.sourceAt = over.sourceAt
	}
	if isSet(over.version) {
		c.version = over.version
	}
	generate := map[string]cty.Value{}
	maps.Copy(generate, c.generate)
	maps.Copy(generate, over.generate)
	c.generate = generate
	c.extraArguments = slices.Clone(c.extraArguments)
	for _, block := range over.extraArguments {
		i := slices.IndexFunc(c.extraArguments, func(other labelled[cty.Value]) bool { return other.label == block.label })
		if i < 0 {
			c.extraArguments = append(c.extraArguments, block)
		} else {
			c.extraArguments[i] = block
		}
	}
	c.others = slices.Concat(c.others, over.others)
	return c
}

// value is the configuration as read_terragrunt_config and an exposed include give it.
func (c config) value() cty.Value {
	all := map[string]cty.Value{}
	for _, name := range c.others {
		all[name] = unknown
	}
	if _, ok := all["dependency"]; ok {
		all["dependency"] = dependency
	}
	all["locals"] = c.locals
	all["inputs"] = c.inputs
	all["generate"] = cty.ObjectVal(c.generate)
	if isSet(c.source) {
		all["terraform"] = cty.ObjectVal(map[string]cty.Value{"source": c.source, otherKeys: unknown})
	}
	return cty.ObjectVal(all)
}

// position returns an expression's place in the tree. JSON gives no lines.
func (f *file) position(expr model.Expr) finding.Position {
	position := finding.Position{File: f.name}
	if native, ok := expr.(hclsyntax.Expression); ok {
		position.Line = native.Range().Start.Line
	}
	return position
}

func labelledBlocks(expr model.Expr) []labelled[model.Object] {
	var all []labelled[model.Object]
	for _, byLabel := range source.Blocks(expr) {
		for _, label := range slices.Sorted(maps.Keys(byLabel)) {
			for _, body := range source.Blocks(byLabel[label]) {
				all = append(all, labelled[model.Object]{label, body})
			}
		}
	}
	return all
}

// includeBlocks also accepts the old form, which has no label.
func includeBlocks(expr model.Expr) []labelled[model.Object] {
	var all []labelled[model.Object]
	for _, block := range source.Blocks(expr) {
		if labelledOnes := labelledBlocks(block); len(labelledOnes) > 0 {
			all = append(all, labelledOnes...)
		} else {
			all = append(all, labelled[model.Object]{body: block})
		}
	}
	return all
}
