package arguments

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
)

// readByHand names the arguments that read a kubeconfig file themselves:
//
//	host           = yamldecode(file("~/.kube/config")).clusters[0].cluster.server
//	kubeconfig_raw = data.local_file.admin.content
func (r reader) readByHand(given []Argument) []string {
	var names []string
	for _, a := range given {
		if a.Role.Name == catalog.Kubeconfig {
			continue
		}
		reads := func(origin eval.Origin) bool {
			tooUncertain := r.CertainOnly && origin.Maybe
			return !tooUncertain && r.readsKubeconfig(a, origin)
		}
		if !slices.ContainsFunc(Behind(r.Catalog, a.Origins), reads) {
			continue
		}
		name := a.Name
		if a.State == Hidden {
			name = r.provider.Within
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r reader) readsKubeconfig(a Argument, origin eval.Origin) bool {
	paths, isFile := r.filePaths(origin)
	if !isFile {
		return r.printsKubeconfig(origin)
	}
	if slices.ContainsFunc(paths, r.Catalog.Kubeconfig.IsInFolder) || r.isReadAsKubeconfig(origin.Attribute) {
		return true
	}
	isPart := origin.Ingredient || origin.Loose || slices.Contains(origin.Attribute, eval.Decoded)
	return a.Role.Name == catalog.RawKubeconfig && a.State == Set && !isPart
}

// filePaths returns what is known of the path of a file that file() or a data source reads.
func (r reader) filePaths(origin eval.Origin) (paths []string, isFile bool) {
	if origin.Kind == eval.File {
		return []string{origin.Name}, true
	}
	o := origin.Object
	if origin.Kind != eval.Resource || o.Addr.Mode != addr.Data {
		return nil, false
	}
	argument := r.Catalog.Files[o.Addr.Kind()].Path
	attribute, _ := origin.Attribute.Head()
	if argument == "" || attribute == addr.Step(argument) {
		return nil, false
	}
	return o.Sketches(argument), true
}

func (r reader) isKubeconfigPath(origin eval.Origin) bool {
	return origin.Kind == eval.Literal && slices.ContainsFunc(eval.Texts(origin.Value), r.Catalog.Kubeconfig.IsInFolder)
}

// isReadAsKubeconfig reports whether a path into a decoded file could be one into
// a kubeconfig, such as clusters[0].cluster.server. Other files have a list of
// clusters too, but their entries hold other keys.
func (r reader) isReadAsKubeconfig(attribute addr.Path) bool {
	decoded := slices.Index(attribute, eval.Decoded)
	if decoded < 0 {
		return false
	}
	section, rest := attribute[decoded+1:].Head()
	entryKey, isSection := r.Catalog.Kubeconfig.Sections[section]
	_, rest = rest.Head()
	key, _ := rest.Head()
	return isSection && (key == entryKey || key == "name" || key == addr.Every)
}

// printsKubeconfig reports whether a data source or a wrapper runs a program that prints the runner's kubeconfig.
func (r reader) printsKubeconfig(origin eval.Origin) bool {
	if origin.Kind != eval.Resource {
		return origin.Kind == eval.Command && r.Catalog.Kubeconfig.PrintedBy.Match(origin.Name)
	}
	argument := r.Catalog.Programs[origin.Object.Addr.Kind()]
	return argument != "" && r.Catalog.Kubeconfig.PrintedBy.Match(strings.Join(origin.Object.Sketches(argument), " "))
}
