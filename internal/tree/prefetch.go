package tree

import (
	"path"
	"slices"
	"strings"
)

// prefetch guesses which of an archive's files a root will read, in one pass and in
// bounded memory. A wrong guess costs another pass, and changes no result.
type prefetch struct {
	// dir is the folder being read, and near the one that its modules are likely in.
	dir, near string
	// The rest are the bytes left for each kind of file, the likeliest first.
	reachedSource, nearSource, moduleSource, otherSource int64
	nearFiles, otherFiles                                int64
}

func newPrefetch(dir, near string) *prefetch {
	return &prefetch{
		dir:           dir,
		near:          near,
		reachedSource: maxKeptBytes,
		nearSource:    16 << 20,
		moduleSource:  8 << 20,
		otherSource:   8 << 20,
		nearFiles:     4 << 20,
		otherFiles:    1 << 20,
	}
}

// takes reports whether to keep a file. Its folder is reached if a module call
// is known to lead there.
func (p *prefetch) takes(name string, size int64, reached bool) bool {
	const maxLikelyFile = 256 << 10
	spend := func(left *int64) bool {
		if size > *left {
			return false
		}
		*left -= size
		return true
	}
	_, near := Within(p.near, name)
	inDir := path.Dir(name) == p.dir
	switch {
	case size > MaxFileSize:
		return false
	case !isTerraformFile(name):
		return size <= maxLikelyFile && ((near && spend(&p.nearFiles)) || spend(&p.otherFiles))
	case (reached || inDir) && spend(&p.reachedSource):
		return true
	case strings.Contains(name, "module") && spend(&p.moduleSource):
		return true
	}
	return (near && spend(&p.nearSource)) || spend(&p.otherSource)
}

func isTerraformFile(name string) bool {
	extension := path.Ext(strings.TrimSuffix(name, ".json"))
	isManifest := strings.HasSuffix(name, ".terraform/modules/modules.json")
	return isManifest || slices.Contains([]string{".tf", ".tofu", ".tfvars", ".hcl"}, extension)
}
