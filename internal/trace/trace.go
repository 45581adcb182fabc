// Package trace finds, for each workload, the provider configuration that it
// really uses and the cluster that this reaches. It gathers facts and leaves
// the judging to the rules. All that it knows of clouds is in the catalogue.
package trace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// Options adjust a trace.
type Options struct {
	Catalog *catalog.Catalog
	// CertainOnly leaves out whatever rests on a root variable's value, on an
	// unknown count or on a presumption.
	CertainOnly bool
}

type tracer struct {
	Options
	root  *model.Root
	eval  *eval.Evaluator
	facts *Facts

	// What the survey found.
	workloads   map[addr.ConfigResource]*workload
	clusters    []*cluster
	byResource  map[addr.ConfigResource][]*cluster
	access      []eval.Object
	unseen      []*eval.Scope
	blocks      map[string]block
	constraints map[string][]string
	// connected is set once there is a workload or a Kubernetes provider's block.
	connected bool

	// links counts those of every connection.
	links int

	relevant    map[*model.Module]bool
	leads       map[leadKey][]lead
	connections map[string]*connection
	reaches     map[[2]eval.Node]bool
}

// Trace returns the facts about a root module.
func Trace(ctx context.Context, root *model.Root, options Options) (*Facts, error) {
	t := &tracer{
		Options: options,
		root:    root,
		eval:    eval.New(ctx, root, options.CertainOnly),
		facts: &Facts{
			Planned: root.Plan != nil, Errored: root.Plan != nil && root.Plan.Errored,
			Clusters: map[string]*Cluster{}, Connections: map[string]*Connection{},
			Groups: []*Group{}, Commands: []Command{}, UnseenModules: []*UnseenModule{},
		},
		workloads:   map[addr.ConfigResource]*workload{},
		byResource:  map[addr.ConfigResource][]*cluster{},
		blocks:      map[string]block{},
		constraints: map[string][]string{},
		relevant:    map[*model.Module]bool{},
		leads:       map[leadKey][]lead{},
		connections: map[string]*connection{},
		reaches:     map[[2]eval.Node]bool{},
	}
	t.isRelevant(t.eval.Root().Module)
	t.survey(t.eval.Root())
	t.surveyOrphans()
	slices.SortFunc(t.clusters, func(a, b *cluster) int { return cmp.Compare(a.address, b.address) })
	t.group()
	t.reportUnseen()
	slices.SortFunc(t.facts.Commands, func(a, b Command) int { return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Tool, b.Tool)) })
	t.facts.Commands = slices.Compact(t.facts.Commands)
	t.facts.NeedsSource = t.facts.NeedsSource || t.connected || len(t.byResource) > 0
	if err := t.err(); err != nil {
		return nil, err
	}
	return t.facts, nil
}

// maxLinks bounds the rules' work. A provider that shows nothing is linked to
// every cluster, so links can grow as the square of the input.
const maxLinks = 20_000

func (t *tracer) err() error {
	if t.links > maxLinks {
		return fmt.Errorf("providers and clusters are linked in more than the limit of %d ways; split the state", maxLinks)
	}
	return t.eval.Err()
}
