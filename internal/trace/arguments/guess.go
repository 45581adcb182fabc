package arguments

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
)

// UnderKubeFolder names the arguments of any provider's block that hold a path under .kube, or read a file there.
func UnderKubeFolder(env eval.Env, body model.Object, options Options) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(body)) {
		blocks, isBlocks := body[name].(model.List)
		if !isBlocks {
			blocks = model.List{body[name]}
		}
		for _, block := range blocks {
			if inner, isBlock := block.(model.Object); isBlock {
				for _, innerName := range UnderKubeFolder(env, inner, options) {
					names = append(names, name+"."+innerName)
				}
			} else if namesKubeFolder(env, block, options) {
				names = append(names, name)
			}
		}
	}
	return slices.Compact(names)
}

func namesKubeFolder(env eval.Env, expr model.Expr, options Options) bool {
	signals := options.Catalog.Kubeconfig
	r := reader{Options: options}
	origins := Behind(options.Catalog, env.Origins(expr, nil))
	isUncertain := func(o eval.Origin) bool { return o.Maybe || o.Kind == eval.Variable }
	if options.CertainOnly && slices.ContainsFunc(origins, isUncertain) {
		return false
	}
	var paths []string
	for _, origin := range origins {
		files, _ := r.filePaths(origin)
		paths = slices.Concat(paths, files, textsIn(origin.Value))
	}
	if !env.Value(expr).IsKnown() {
		paths = append(paths, env.Sketches(expr)...)
	}
	return slices.ContainsFunc(paths, signals.IsInFolder)
}

func textsIn(value cty.Value) []string {
	var texts []string
	_ = cty.Walk(value, func(_ cty.Path, part cty.Value) (bool, error) {
		if text, ok := eval.Text(part); ok {
			texts = append(texts, text)
		}
		return true, nil
	})
	return texts
}

// Guess returns an entry for a provider that the catalogue lacks, and that is given a kubeconfig in these arguments.
func Guess(name string, kubeconfig []string) *catalog.Provider {
	return &catalog.Provider{
		Name:      name,
		Guessed:   true,
		Arguments: catalog.ArgumentsByRole{catalog.Kubeconfig: kubeconfig},
		Advice: "Give it the endpoint and the credentials of the cluster that it uses today. " +
			"If it has no arguments for those, ask the gate's operator for a waiver.",
	}
}
