// Package imports writes a split for teams that may not touch state: the old root
// forgets the objects, and the new one imports them.
//
// It writes no value from the plan except names and versions that are not marked sensitive.
package imports

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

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

// Adoption is the objects that change hands.
type Adoption struct {
	dialect
	Targets []*target
	// WhyNoPatch is the cause for which source was of no use, if there was source.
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
	// Locked is set for a resource in a module that the user cannot edit.
	Locked bool
	// Call is the nearest module call that the user can edit, and Switches are
	// its inputs that decide whether the locked resource exists.
	Call     string
	Switches []string
	// Orphan is set when the configuration no longer has the block.
	Orphan  bool
	Objects []*object
}

// object is one instance that already exists.
type object struct {
	From, To string
	// block is the address of the resource block, with no keys.
	block string
	// parked is the address in the old root that a locked instance is moved to.
	parked string
	id     string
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
	block := addr.ConfigResource{Module: instance.Addr.Module.Config(), Resource: instance.Addr.Resource}
	o := &object{From: instance.Addr.String(), To: to, block: block.String()}
	if err := checkAddress(o.From); err != nil {
		return err
	}
	if m.Locked {
		o.parked = a.taken.claim(instance.Addr.Resource.String())
	}
	o.describe(instance)
	m.Objects = append(m.Objects, o)
	return nil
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

// Warnings returns the section of the README that says what an import will still change.
func (a *Adoption) Warnings() string {
	affected := map[string][]string{}
	for _, o := range a.objects() {
		warnings := []string{o.Changes}
		if o.Instead != "" {
			warnings = []string{"**Not imported.** " + o.Instead}
		}
		if o.Version != "" && !o.IsPinned {
			warnings = append(warnings, "Make sure that `version` is "+text.Span(o.Version)+
				", the version that is installed. Without it, the apply installs the newest chart.")
		}
		for _, warning := range slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" }) {
			affected[warning] = append(affected[warning], text.Span(o.To))
		}
	}
	for _, address := range a.Kept {
		const warning = "It cannot be imported without printing or replacing its value. It stays in the old root, " +
			"and the new root reads it from a sensitive output."
		affected[warning] = append(affected[warning], text.Span(address))
	}
	var section strings.Builder
	section.WriteString("## What an import will still change\n\n")
	for _, warning := range slices.Sorted(maps.Keys(affected)) {
		fmt.Fprintf(&section, "- %s: %s\n", strings.Join(affected[warning], ", "), warning)
	}
	if len(affected) > 0 {
		section.WriteString("\nMoving the state avoids all of this. " +
			"`plangate split` does that when it is given the root module's folder.\n")
	} else {
		section.WriteString("plangate knows of no change for these resources. The new root's plan has the last word.\n")
	}
	return section.String()
}

//go:embed steps.md.tmpl
var stepsTemplate string

func (a *Adoption) steps() ([]byte, error) {
	page, err := template.New("steps").Funcs(template.FuncMap{"code": text.Span}).Parse(stepsTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, a)
	return out.Bytes(), err
}

// dialect is what the program that made the plan understands.
type dialect struct {
	Program                     string
	ImportBlocks, RemovedBlocks bool
	// lifecycle is set where removed takes destroy = false. Before, OpenTofu
	// always forgets.
	lifecycle bool
}

func dialectOf(plan *model.Plan) dialect {
	from := func(release string) bool {
		v, err := version.NewVersion(plan.Version)
		return err != nil || v.Core().GreaterThanOrEqual(version.Must(version.NewVersion(release)))
	}
	d := dialect{Program: "terraform", ImportBlocks: from("1.5"), RemovedBlocks: from("1.7"), lifecycle: true}
	if plan.OpenTofu {
		d.Program = "tofu"
		d.lifecycle = from("1.10")
	}
	return d
}
