package imports

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/split/graph"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
	"github.com/plangate/plangate/internal/trace/identity"
)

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

// FromPlan returns the files for a plan alone, which holds no text to make a patch
// from. The refusal, if there is one, is why its source gave no patch either.
func FromPlan(root *model.Root, facts *trace.Facts, known *catalog.Catalog, refusal error) (Files, error) {
	if root.Module == nil {
		return nil, errors.New("the plan has no configuration section; pass the whole output of `terraform show -json`")
	}
	a := newAdoption(root, known)
	if refusal != nil {
		a.WhyNoPatch = text.Line(refusal.Error())
	}
	if err := a.findTargets(facts); err != nil {
		return nil, err
	}
	for i, t := range a.Targets {
		t.Dir = "new"
		if len(a.Targets) > 1 {
			t.Dir += "-" + strconv.Itoa(i+1)
		}
		if err := a.findMoves(t); err != nil {
			return nil, err
		}
	}
	files := a.Files()
	for _, t := range a.Targets {
		files[t.Dir+"/providers.tf"] = a.providers(t)
	}
	var err error
	files["README.md"], err = a.steps()
	return files, err
}

func (a *Adoption) findTargets(facts *trace.Facts) error {
	targets := map[string]*target{}
	for _, group := range facts.Groups {
		connection, link := remainingLink(facts, group)
		if connection == nil || !group.Remains {
			continue
		}
		if targets[link.Cluster] == nil {
			targets[link.Cluster] = &target{
				Cluster: link.Cluster, platform: facts.Clusters[link.Cluster].Platform,
				connections: map[string]*trace.Connection{},
			}
		}
		t := targets[link.Cluster]
		t.connections[connection.Provider] = connection
		isAmbiguous := len(group.Connections) > 1 || len(connection.Links) > 1
		t.Presumed = t.Presumed || link.Evidence == identity.Presumed || isAmbiguous
		for _, workload := range group.Workloads {
			if err := checkAddress(workload); err != nil {
				return err
			}
			parsed, _ := addr.ParseInstance(workload)
			t.workloads = append(t.workloads, configOf(parsed))
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(targets)) {
		slices.SortFunc(targets[cluster].workloads, compareResources)
		a.Targets = append(a.Targets, targets[cluster])
	}
	if len(a.Targets) == 0 {
		return graph.ErrNotMixed
	}
	return nil
}

// remainingLink returns a group's first link to a cluster that the plan leaves in the state.
func remainingLink(facts *trace.Facts, group *trace.Group) (*trace.Connection, identity.Link) {
	for _, address := range group.Connections {
		for _, link := range facts.Connections[address].Links {
			if facts.Clusters[link.Cluster].Remains {
				return facts.Connections[address], link
			}
		}
	}
	return nil, identity.Link{}
}
