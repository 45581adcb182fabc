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
			if r.OrderOnly() && r.losesOrder() {
				lost = append(lost, r)
			}
		}
	}
	return lost
}

func (r *Reference) losesOrder() bool {
	if !r.On(Old) {
		return true
	}
	waitsForHalf := r.waitsForWhole() && r.Target != nil && r.Target.isDividedCall() && r.Target.IsWorkload()
	makesObjects := r.From.Kind == Managed || r.From.Kind == Call
	return waitsForHalf && makesObjects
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
