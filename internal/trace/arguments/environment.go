package arguments

import "github.com/plangate/plangate/internal/addr"

// orFromEnvironment returns the variable that the provider reads in the place of an argument,
// if the repository itself sets it. The argument then goes by the variable's name.
func (r reader) orFromEnvironment(unset Argument) Argument {
	r.body = r.env.Environment()
	for _, variable := range r.provider.Environment[unset.Name] {
		if r.body[variable] == nil {
			continue
		}
		if a := r.argument(unset.Role, variable, addr.ParsePath(variable)); a.State.outranks(unset.State) {
			return a
		}
	}
	return unset
}
