package addr

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// RefKind says what a reference names.
type RefKind int

// The kinds of reference.
const (
	// UnknownRef is a form that is not understood. Its value must count as
	// unknown, and never as absent.
	UnknownRef RefKind = iota
	// VariableRef is var.NAME.
	VariableRef
	// LocalRef is local.NAME.
	LocalRef
	// ModuleRef is module.NAME.
	ModuleRef
	// ResourceRef is TYPE.NAME, alone or after resource, data, ephemeral or action.
	ResourceRef
	// PathRef is path.module, path.root or path.cwd.
	PathRef
	// RunRef is terraform.NAME or tofu.NAME, such as the workspace's name.
	RunRef
	// InstanceRef is each.NAME, count.NAME or self, which the enclosing block supplies.
	InstanceRef
)

// Ref is a reference in an expression, relative to the module that holds it.
type Ref struct {
	Kind RefKind
	// Name is that of the variable, local, module call, path or property of the run.
	Name string
	// Resource is set for a ResourceRef.
	Resource Resource
	// Written holds the steps that name the subject, as they were written.
	Written Path
	// Rest selects from the subject: an instance key, an output, attributes.
	Rest Path
}

// ParseRef reads a reference. The iterator of a for expression or a dynamic
// block looks like a resource's type, so the caller must look for those first.
func ParseRef(traversal hcl.Traversal) Ref {
	path := PathOf(traversal)
	ref, length := subject(path[:leadingNames(traversal)])
	length = min(length, len(path))
	ref.Written = path[:length:length]
	ref.Rest = path[length:]
	return ref
}

// ParseTraversal reads a reference or an address that is given as text, as a plan
// gives them. Text that does not parse to its end still names its subject.
func ParseTraversal(text string) hcl.Traversal {
	traversal, _ := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	return traversal
}

// leadingNames counts the steps before the first index. Only those can name a subject.
func leadingNames(traversal hcl.Traversal) int {
	for i, step := range traversal {
		switch step.(type) {
		case hcl.TraverseRoot, hcl.TraverseAttr:
		default:
			return i
		}
	}
	return len(traversal)
}

// subject returns what the names refer to, and how many of them say so.
func subject(names Path) (Ref, int) {
	if len(names) > 0 && names[0] == "self" {
		return Ref{Kind: InstanceRef}, 1
	}
	if len(names) < 2 {
		return Ref{}, 1
	}
	named := func(kind RefKind) (Ref, int) { return Ref{Kind: kind, Name: string(names[1])}, 2 }
	switch names[0] {
	case "var":
		return named(VariableRef)
	case "local":
		return named(LocalRef)
	case "module":
		return named(ModuleRef)
	case "path":
		return named(PathRef)
	case "terraform", "tofu":
		return named(RunRef)
	case "each", "count":
		return named(InstanceRef)
	case "resource":
		return resourceAt(Managed, names, 1)
	case Step(Data), Step(Ephemeral), Step(Action):
		return resourceAt(Mode(names[0]), names, 1)
	case "template", "lazy", "arg", "list":
		// Terraform reserves these names.
		return Ref{}, 1
	}
	return resourceAt(Managed, names, 0)
}

func resourceAt(mode Mode, names Path, at int) (Ref, int) {
	if len(names) < at+2 {
		return Ref{}, 1
	}
	resource := Resource{Mode: mode, Type: string(names[at]), Name: string(names[at+1])}
	return Ref{Kind: ResourceRef, Resource: resource}, at + 2
}

// Subject spells what the reference names, such as var.region or
// aws_eks_cluster.main. The long and short forms of a resource spell alike.
func (r Ref) Subject() string {
	if r.Kind == ResourceRef {
		return r.Resource.String()
	}
	if len(r.Written) == 0 {
		return ""
	}
	return r.Written.String()[1:]
}

// Target is a module or a resource, as a removed block names it.
type Target struct {
	Module Module
	// Resource is the zero value where the target is the whole module.
	Resource Resource
}

// ParseTarget reads an address such as module.a or module.a.TYPE.NAME. It drops instance keys.
func ParseTarget(traversal hcl.Traversal) (Target, bool) {
	var target Target
	for len(traversal) > 0 {
		ref := ParseRef(traversal)
		if ref.Kind != ModuleRef {
			target.Resource = ref.Resource
			return target, ref.Kind == ResourceRef
		}
		target.Module = target.Module.Child(ref.Name)
		traversal = traversal[len(ref.Written):]
		if len(traversal) > 0 && leadingNames(traversal) == 0 {
			traversal = traversal[1:]
		}
	}
	return target, target.Module != ""
}

// Covers reports whether the target, written in the module from, includes the resource.
func (t Target) Covers(from Module, resource ConfigResource) bool {
	module := from.Join(t.Module)
	if t.Resource == (Resource{}) {
		return module.Contains(resource.Module)
	}
	return resource == ConfigResource{Module: module, Resource: t.Resource}
}
