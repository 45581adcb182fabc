package simulate

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-slug"

	"github.com/plangate/plangate/internal/tree"
)

// Pack returns the repository around a root module as Terraform would upload it,
// and the root's path in it.
func Pack(root string) (archive []byte, workingDirectory string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, "", fmt.Errorf("%s is not a folder; name a root module", root)
	}
	checkout, workingDirectory, err := tree.OpenDir(root)
	if err != nil {
		return nil, "", err
	}
	top := checkout.Top
	// A link that leads outside stays a link, and matters only if the root follows it.
	//nolint:staticcheck // Without this option, any such link in the repository is an error.
	anyLink := slug.AllowSymlinkTarget(filepath.VolumeName(top) + "/")
	packer, err := slug.NewPacker(slug.ApplyTerraformIgnore(), anyLink)
	if err != nil {
		return nil, "", err
	}
	var packed bytes.Buffer
	if _, err := packer.Pack(top, &packed); err != nil {
		return nil, "", fmt.Errorf("pack %s: %w", top, err)
	}
	return packed.Bytes(), workingDirectory, nil
}
