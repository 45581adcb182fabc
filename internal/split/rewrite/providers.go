package rewrite

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
)

// providerUse says which types of provider a half needs, with all that it calls.
type providerUse struct {
	used, usedByOtherSide map[string]bool
	side                  graph.Side
	// callsOpaque is set when the half calls a module whose needs are not known.
	callsOpaque  bool
	isKubernetes func(providerType string) bool
}

func (w *writer) providersOf(h half) providerUse {
	use := providerUse{
		used:            map[string]bool{},
		usedByOtherSide: map[string]bool{},
		side:            h.side,
		isKubernetes:    w.IsKubernetes,
	}
	for m := range h.All() {
		if !m.Divided && m.On(h.side) {
			use.callsOpaque = use.callsOpaque || m.Opaque
			for name := range m.Config().Requires {
				use.used[m.ProviderType(name)] = true
			}
		}
		for _, n := range m.Nodes {
			use.add(n)
		}
	}
	for _, lift := range w.Lifts {
		// The module still declares the workloads that are switched off.
		if h.Path.Contains(lift.Caller) {
			use.used["kubernetes"] = true
		}
	}
	return use
}

func (u providerUse) add(n *graph.Node) {
	for _, providerType := range append(slices.Clone(n.Functions), n.ProviderType) {
		if n.On(u.side) {
			u.used[providerType] = true
		} else {
			u.usedByOtherSide[providerType] = true
		}
	}
}

// needs reports whether the half keeps a provider's requirement and lock file entry.
// One that neither side uses stays in the old root, unless it is for Kubernetes.
func (u providerUse) needs(providerType string) bool {
	switch {
	case u.used[providerType]:
		return true
	case u.side == graph.New:
		return u.callsOpaque
	case u.isKubernetes(providerType):
		return false
	}
	return u.callsOpaque || !u.usedByOtherSide[providerType]
}

// providersFile gathers the new root's provider blocks and all that they refer to.
func (w *writer) providersFile() []byte {
	root := half{w.Root, graph.New}
	var blocks []string
	for _, file := range w.Root.Files {
		for _, block := range hcledit.Blocks(file.Body, "terraform") {
			blocks = append(blocks, w.edit(root, file).Edited(block.Range()))
		}
	}
	if state := w.editors[root][w.stateFile]; state != nil {
		blocks = append(blocks, strings.TrimSpace(string(state.Bytes())))
	}
	isCopied := func(n *graph.Node) bool { return n.On(graph.New) && !n.HoldsObjects() }
	providers := slices.DeleteFunc(slices.Clone(w.Root.Nodes), func(n *graph.Node) bool {
		return n.Kind != graph.Provider || !isCopied(n)
	})
	for _, n := range graph.WithReferents(providers, isCopied) {
		if !isCopied(n) || n.Kind == graph.Input {
			continue
		}
		for _, declaration := range n.Declarations {
			block := w.edit(root, declaration.File).Edited(declaration.Node.Range())
			if n.Kind == graph.Local {
				block = "locals {\n" + block + "\n}"
			}
			blocks = append(blocks, block)
		}
	}
	blocks = slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
	return hcledit.Format(strings.Join(blocks, "\n\n"))
}
