package graph

// MovedOutputs names the root's outputs that the new root has in its place.
func (g *Graph) MovedOutputs() []string {
	var names []string
	for _, n := range g.Root.Nodes {
		if n.Kind == Output && !n.On(Old) {
			names = append(names, n.Label())
		}
	}
	return names
}

// LostOrder lists the entries of depends_on by which something that stays waited for something that moves.
func (g *Graph) LostOrder() []*Reference {
	var lost []*Reference
	for n := range g.Root.AllNodes() {
		if !n.Module.Divided || !n.On(Old) {
			continue
		}
		for _, r := range n.References {
			losesPart := r.waitsForWhole() && r.Target != nil && r.Target.isDividedCall() && r.Target.IsWorkload()
			if r.OrderOnly() && (losesPart || !r.On(Old)) && (n.Kind == Managed || n.Kind == Call || !r.On(Old)) {
				lost = append(lost, r)
			}
		}
	}
	return lost
}

// MovedData lists what moves although it holds data, inside the modules that move too.
func (g *Graph) MovedData() []*Node {
	var found []*Node
	for n := range g.Root.AllNodes() {
		if n.Cause() != nil && n.holdsData() {
			found = append(found, n)
		}
	}
	return found
}
