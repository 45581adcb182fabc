package update

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	getter "github.com/hashicorp/go-getter/v2"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/file"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"
)

var (
	ociScheme = regexp.MustCompile(`^(oci::(\w+://)?|oci://)`)
	// knownRegistry matches the hosts that conftest takes for registries without oci://.
	knownRegistry = regexp.MustCompile(`^(([\w-]+\.)*(azurecr\.io|gcr\.io|pkg\.dev|quay\.io|registry\.gitlab\.com)` +
		`|\d{12}\.dkr\.ecr\.[\w-]+\.amazonaws\.com|(localhost|127\.0\.0\.1|\[::1\]):\d+)/`)
)

// ociReference returns the source as host/repository:tag, if it is in a registry.
func ociReference(source string) (string, bool) {
	return ociScheme.ReplaceAllString(source, ""), ociScheme.MatchString(source) || knownRegistry.MatchString(source)
}

// pull downloads what `conftest push` or `oras push` stored, with the
// credentials of `docker login`.
func pull(ctx context.Context, reference, scratch string, options Options) (Files, error) {
	reference, folder := getter.SourceDirSubdir(reference)
	repository, err := remote.NewRepository(reference)
	if err != nil {
		return nil, err
	}
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{DetectDefaultNativeStore: true})
	if err != nil {
		return nil, err
	}
	repository.Client = &auth.Client{
		Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins),
	}
	repository.PlainHTTP = isLoopback(repository.Reference.Host())
	if options.TLS != nil {
		repository.PlainHTTP = !*options.TLS
	}
	store, err := file.New(scratch)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	tag := repository.Reference.ReferenceOrDefault()
	if _, err := oras.Copy(ctx, repository, tag, store, "", oras.DefaultCopyOptions); err != nil {
		return nil, err
	}
	if err := unpackBundles(scratch); err != nil {
		return nil, err
	}
	return read(scratch, filepath.ToSlash(filepath.Clean(folder)))
}

func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// unpackBundles replaces each layer that is an OPA bundle with its files.
func unpackBundles(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	unpacker := getter.TarGzipDecompressor{FilesLimit: maxFiles, FileSizeLimit: maxBytes}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".tar.gz") {
			continue
		}
		archive := filepath.Join(dir, entry.Name())
		if err := unpacker.Decompress(dir, archive, true, 0); err != nil {
			return err
		}
		if err := os.Remove(archive); err != nil {
			return err
		}
	}
	return nil
}
