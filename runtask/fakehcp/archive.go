package fakehcp

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
)

// Pack returns the files as a configuration archive.
func Pack(files fs.FS) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	err := errors.Join(archive.AddFS(files), archive.Close(), zipped.Close())
	return out.Bytes(), err
}
