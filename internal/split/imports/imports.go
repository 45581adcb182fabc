// Package imports writes a split for teams that may not touch state: the old root
// forgets the objects, and the new one imports them.
//
// It writes no value from the plan except names and versions that are not marked sensitive.
package imports

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

// Files maps a slash-separated path to its content.
type Files map[string][]byte

// Adoption describes the objects that the old root forgets and a new one imports.
type Adoption struct {
	dialect
	Targets []*target
	// WhyNoPatch says why the source gave no patch. It is empty if there was no source.
	WhyNoPatch string
	// Kept lists the generated values that stay in the old root, since an import would lose them.
	Kept []string

	root    *model.Root
	catalog *catalog.Catalog
	// taken holds the root addresses in the old root, which a moved block must avoid.
	taken names
}

func newAdoption(root *model.Root, known *catalog.Catalog) *Adoption {
	a := &Adoption{dialect: dialectOf(root.Plan), root: root, catalog: known, taken: names{}}
	if root.Module != nil {
		for resource := range root.Module.Resources {
			a.taken.claim(resource.String())
		}
	}
	return a
}

// move is one block that leaves the old root: a resource, or the call of a module.
type move struct {
	From string
	// To is the block's address in the new root. It is empty where the old
	// block's instances become blocks of their own.
	To string
	// InRemoteModule is set for a resource in a module that the user cannot edit.
	InRemoteModule bool
	// Call is the nearest module call that the user can edit, and Switches are
	// its inputs that decide whether such a resource exists.
	Call     string
	Switches []string
	// Orphan is set when the configuration no longer has the block.
	Orphan  bool
	Objects []*object
}

// object is one instance that already exists.
type object struct {
	From, To string
	// resource is the address of the resource block, with no keys.
	resource string
	// temporary is the address in the old root from which a remote module's instance is forgotten.
	temporary string
	id        string
	// Instead says what to do when there is no ID to write.
	Instead string
	// Changes says what the first apply changes in spite of the import.
	Changes string
	// Version is that of the chart that a release has installed. IsPinned is set
	// once the patch gives the release that version.
	Version  string
	IsPinned bool
}

// add records an object of the move.
func (a *Adoption) add(m *move, instance *model.Instance, to string) error {
	o := &object{From: instance.Addr.String(), To: to, resource: configOf(instance.Addr).String()}
	if err := checkAddress(o.From); err != nil {
		return err
	}
	if m.InRemoteModule {
		o.temporary = a.taken.claim(instance.Addr.Resource.String())
	}
	o.describe(instance)
	m.Objects = append(m.Objects, o)
	return nil
}

// configOf returns the address of an instance's resource block.
func configOf(instance addr.Instance) addr.ConfigResource {
	return addr.ConfigResource{Module: instance.Module.Config(), Resource: instance.Resource}
}

// existing lists a resource's objects that the plan leaves in place.
func (a *Adoption) existing(resource addr.ConfigResource) []*model.Instance {
	instances := slices.DeleteFunc(slices.Clone(a.root.Plan.Resources[resource]), func(i *model.Instance) bool {
		return !i.Exists() || i.Deposed || !i.Remains()
	})
	slices.SortFunc(instances, func(a, b *model.Instance) int {
		return strings.Compare(string(a.Addr.Module)+string(a.Addr.Key), string(b.Addr.Module)+string(b.Addr.Key))
	})
	return instances
}

// checkAddress keeps a plan from putting anything but an address into HCL.
func checkAddress(address string) error {
	if simpleAddress.MatchString(address) {
		return nil
	}
	_, diagnostics := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos)
	if diagnostics.HasErrors() || text.Line(address) != address {
		return fmt.Errorf("the plan has an address that is not valid: %s", text.Span(address))
	}
	return nil
}

// simpleAddress spares most addresses the parser, which is slow on a large plan.
var simpleAddress = regexp.MustCompile(`^[A-Za-z_][\w-]*(\.[A-Za-z_][\w-]*|\[\d+\]|\["[\w./ -]*"\])*$`)

// Files returns the import blocks and the removed blocks, or commands in their place.
func (a *Adoption) Files() Files {
	files := Files{}
	for _, t := range a.Targets {
		a.writeImports(files, t)
	}
	a.writeRemovals(files)
	return files
}

// objects lists the objects of every move.
func (a *Adoption) objects() (all []*object) {
	for _, t := range a.Targets {
		for _, m := range t.Moves {
			all = append(all, m.Objects...)
		}
	}
	return all
}

// dialect is what the program that made the plan understands.
type dialect struct {
	Program                     string
	ImportBlocks, RemovedBlocks bool
	// removedTakesLifecycle is set where a removed block needs destroy = false. Before
	// OpenTofu 1.10, it has no such argument and always forgets.
	removedTakesLifecycle bool
}

func dialectOf(plan *model.Plan) dialect {
	isAtLeast := func(release string) bool {
		v, err := version.NewVersion(plan.Version)
		return err != nil || v.Core().GreaterThanOrEqual(version.Must(version.NewVersion(release)))
	}
	d := dialect{
		Program:               "terraform",
		ImportBlocks:          isAtLeast("1.5"),
		RemovedBlocks:         isAtLeast("1.7"),
		removedTakesLifecycle: true,
	}
	if plan.OpenTofu {
		d.Program = "tofu"
		d.removedTakesLifecycle = isAtLeast("1.10")
	}
	return d
}
