package terragrunt

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
)

// Stack is what a terragrunt.stack.hcl would generate, its nested stacks included.
type Stack struct {
	Units []*Component
	// Err is set if one of its files cannot be read.
	Err error

	byDir map[string]*Component
}

// Component is a unit of a stack, or a nested stack that could not be read.
type Component struct {
	// Dir is the folder that it is generated in.
	Dir string
	// Templates are the folders of the checkout that it and the stacks around it are copied from.
	Templates []string

	// blocks lead from the outermost stack to it.
	blocks []stackBlock
}

// stackBlock is a unit or stack block.
type stackBlock struct {
	kind string
	source.Labelled
	// file is where it is written, and dir the folder of the stack that it belongs to.
	file, dir string
}

func (b stackBlock) autoinclude() model.Object {
	return append(source.Blocks(b.Body["autoinclude"]), nil)[0]
}

// maxStackBlocks bounds one stack, whose nested stacks can multiply.
const maxStackBlocks = 20_000

var errStackTooLarge = errors.New("the stack nests deeper than the limit of 16 levels, or has more than 20,000 units")

// Stack returns the stack in a folder of the checkout, or nil if there is none.
func (r *Reader) Stack(dir string) *Stack {
	return r.stacks.Get(dir, func() *Stack {
		if !r.checkout.Has(path.Join(dir, StackFile)) {
			return nil
		}
		stack := &Stack{byDir: map[string]*Component{}}
		listing := r.newReading(dir, nil)
		listing.list(stack, Component{Dir: dir})
		if stopped := listing.evaluator.Err(); stopped != nil {
			listing.fail(source.ErrorAt(listing.position(path.Join(dir, StackFile), 0), stopped))
		}
		stack.Err = listing.err
		return stack
	})
}

// componentAt finds the unit that a stack above the folder generates there. The outermost stack decides.
func (r *Reader) componentAt(dir string) (found *Component) {
	for above := dir; above != "."; {
		above = path.Dir(above)
		if stack := r.Stack(above); stack != nil {
			found = cmp.Or(stack.byDir[dir], found)
		}
	}
	return found
}

// list adds the units of a stack, which is the outermost one or has been placed.
func (r *reading) list(stack *Stack, outer Component) {
	const deepest = 16
	for _, b := range r.stackBlocks(outer.Dir) {
		if len(outer.blocks) == deepest || len(r.placed) > maxStackBlocks {
			r.fail(source.ErrorAt(r.position(b.file, 0), errStackTooLarge))
			return
		}
		mounts := r.mounts
		dir, template, _ := r.placeBlock(b)
		inner := Component{Dir: dir, Templates: outer.Templates, blocks: append(slices.Clip(outer.blocks), b)}
		if template != "" && template != dir {
			inner.Templates = append(slices.Clip(inner.Templates), template)
		}
		if b.kind == "stack" && r.files.Has(path.Join(dir, StackFile)) {
			r.list(stack, inner)
		} else if stack.byDir[dir] == nil {
			stack.byDir[dir] = &inner
			stack.Units = append(stack.Units, &inner)
		}
		r.setMounts(mounts)
	}
}

// stackBlocks lists a stack's own blocks, and over them those that an autoinclude adds.
func (r *reading) stackBlocks(dir string) []stackBlock {
	var all []stackBlock
	places := map[[2]string]int{}
	add := func(file string, body model.Object) {
		for _, kind := range []string{"unit", "stack"} {
			for _, written := range source.LabelledBlocks(body[kind]) {
				key := [2]string{kind, written.Label}
				if _, isReplaced := places[key]; !isReplaced {
					places[key] = len(all)
					all = append(all, stackBlock{})
				}
				all[places[key]] = stackBlock{kind, written, file, dir}
			}
		}
	}
	own := path.Join(dir, StackFile)
	add(own, r.stackFile(own).body)
	if outer := r.placed[dir]; outer.autoinclude() != nil {
		add(outer.file, outer.autoinclude())
	} else if added := path.Join(dir, stackAutoincludeFile); r.files.Has(added) {
		add(added, r.stackFile(added).body)
	}
	return all
}

func (r *reading) stackFile(name string) *file {
	if r.stackFiles[name] == nil {
		f, err := r.openFile(name, path.Dir(name))
		r.fail(err)
		r.stackFiles[name] = f
	}
	return r.stackFiles[name]
}

// placeBlock copies a block's source to its folder. It returns that folder, and either the
// source's folder in the checkout or why the source is not at hand.
func (r *reading) placeBlock(b stackBlock) (dir, template string, cause model.UnreadCause) {
	f := r.stackFile(b.file)
	inner, isKnown := f.Term(b.Body["path"]).Text()
	if inner = path.Clean(inner); !isKnown || !tree.Holds("below", path.Join("below", inner)) {
		inner = path.Base(path.Join("/", b.Label))
	}
	dir = path.Join(b.dir, StackFolder, inner)
	if isTrue(f.Term(b.Body["no_dot_terragrunt_stack"])) {
		dir = path.Join(b.dir, inner)
	}
	r.placed[dir] = b

	written, isKnown := f.Term(b.Body["source"]).Text()
	s := parseSource(written, isKnown, "")
	template, cause = r.localFolder(b.dir, s)
	switch {
	case cause == "":
		template = r.original(template)
		r.mount(nil, template, dir)
	case cause == model.SourceRemote && r.fetch != nil && configIn(r.files, dir) == "":
		if fetched, top, ok := r.fetchSource(s); ok {
			r.mount(fetched, path.Join(top, s.subfolder), dir)
		}
	}
	return dir, template, cause
}

// enter generates a component, and reports whether that gives a unit to read.
func (r *reading) enter(c *Component) bool {
	var cause model.UnreadCause
	for _, b := range c.blocks {
		_, _, cause = r.placeBlock(b)
	}
	if configIn(r.files, c.Dir) != "" {
		return true
	}
	last := c.blocks[len(c.blocks)-1]
	position := r.shown(r.stackFile(last.file).Term(last.Body["source"]))
	cause = cmp.Or(cause, model.SourceEmpty)
	r.unread = append(r.unread, model.Unread{Kind: model.UnreadUnit, Position: position, Cause: cause})
	return false
}

// valuesIn returns what a stack gives the unit or stack in a folder. With no stack there are
// none, so that a template takes its fallbacks, as a module takes its defaults.
func (r *reading) valuesIn(dir string) model.Expr {
	if b := r.placed[dir]; b.Body["values"] != nil {
		return r.stackFile(b.file).Term(b.Body["values"])
	}
	name := path.Join(dir, valuesFile)
	if !r.noteRead(name) {
		return model.Object{}
	}
	f := r.stackFile(name)
	return f.Term(f.bound(f.body))
}
