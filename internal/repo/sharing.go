package repo

// RootsReading lists the roots that use a file, be it through a link, a module call or a Terragrunt include.
func (r *Repository) RootsReading(file string) ([]Root, error) {
	g, err := r.whole()
	if err != nil {
		return nil, err
	}
	return g.rootsUsing(g.readers(file)), nil
}
