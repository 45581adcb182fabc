// Package split writes the way out of a state that holds both a cluster and its
// workloads: what the old root forgets, what a new root imports, and the steps.
//
// It writes no value from the plan except names that are not marked sensitive.
package split

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
)

// ErrNotMixed means that there is nothing to split.
var ErrNotMixed = errors.New("this plan has no cluster with workloads on it, so there is nothing to split")

// Files maps a slash-separated path to its content.
type Files map[string][]byte

// migration is the whole move.
type migration struct {
	root    *model.Root
	catalog *catalog.Catalog
	dialect dialect
	targets []*target
	// taken holds the root addresses in the old root, which a moved block must avoid.
	taken map[string]bool
}

// target is the new root module for one cluster.
type target struct {
	Dir, Cluster string
	platform     string
	// connections has one of the workloads' connections for each provider.
	connections map[string]*trace.Connection
	workloads   []addr.ConfigResource
	Moves       []*move
	// Presumed is set when nothing proves that a workload is on this cluster.
	Presumed bool
	// Advice is what the user must still do about the providers.
	Advice []string
}

// Write returns the files for a plan that was read with every resource's values.
func Write(root *model.Root, facts *trace.Facts, known *catalog.Catalog) (Files, error) {
	if root.Module == nil {
		return nil, errors.New("the plan has no configuration section; pass the whole output of `terraform show -json`")
	}
	m := &migration{root: root, catalog: known, dialect: dialectOf(root.Plan), taken: map[string]bool{}}
	for resource := range root.Module.Resources {
		m.taken[resource.String()] = true
	}
	if err := m.findTargets(facts); err != nil {
		return nil, err
	}
	files := Files{}
	for i, t := range m.targets {
		if t.Dir = "new"; len(m.targets) > 1 {
			t.Dir += "-" + strconv.Itoa(i+1)
		}
		if err := m.plan(t); err != nil {
			return nil, err
		}
		files[t.Dir+"/providers.tf"] = m.providers(t)
		m.writeImports(files, t)
	}
	m.writeRemovals(files)
	var err error
	files["README.md"], err = m.steps()
	return files, err
}

func (m *migration) findTargets(facts *trace.Facts) error {
	targets := map[string]*target{}
	for _, group := range facts.Groups {
		for _, address := range group.Connections {
			connection := facts.Connections[address]
			i := slices.IndexFunc(connection.Links, func(l trace.Link) bool { return facts.Clusters[l.Cluster].Remains })
			if i < 0 || !group.Remains {
				continue
			}
			link := connection.Links[i]
			t := cmp.Or(targets[link.Cluster], &target{Cluster: link.Cluster, platform: facts.Clusters[link.Cluster].Platform, connections: map[string]*trace.Connection{}})
			targets[link.Cluster], t.connections[connection.Provider] = t, connection
			t.Presumed = t.Presumed || link.Evidence == trace.Presumed || len(group.Connections)+len(connection.Links) > 2
			for _, workload := range group.Workloads {
				if err := checkAddress(workload); err != nil {
					return err
				}
				parsed, _ := addr.ParseInstance(workload)
				t.workloads = append(t.workloads, addr.ConfigResource{Module: parsed.Module.Config(), Resource: parsed.Resource})
			}
			break
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(targets)) {
		slices.SortFunc(targets[cluster].workloads, func(a, b addr.ConfigResource) int { return cmp.Compare(a.String(), b.String()) })
		m.targets = append(m.targets, targets[cluster])
	}
	if len(m.targets) == 0 {
		return ErrNotMixed
	}
	return nil
}

// checkAddress keeps a plan from putting anything but an address into HCL.
func checkAddress(address string) error {
	if _, diagnostics := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos); diagnostics.HasErrors() || text.Line(address) != address {
		return fmt.Errorf("the plan has an address that is not valid: %s", text.Span(address))
	}
	return nil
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
		d.Program, d.lifecycle = "tofu", from("1.10")
	}
	return d
}
