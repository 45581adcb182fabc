package update

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	getter "github.com/hashicorp/go-getter/v2"
)

// needsConftest matches S3, Google Cloud Storage and Mercurial. Their clients
// would double the size of the binary. A signed https:// address needs none.
var needsConftest = regexp.MustCompile(
	`^((s3|gcs|gs|hg)(::|://)|([\w.-]+\.)?s3[\w.-]*\.amazonaws\.com/|www\.googleapis\.com/storage/)`)

// get downloads from a local path, git or HTTP. git uses the user's own
// configuration and keys, and HTTP uses ~/.netrc.
func get(ctx context.Context, source, scratch string) (Files, error) {
	working, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	client := getter.Client{
		Decompressors: getter.LimitedDecompressors(maxFiles, maxBytes),
		Getters: []getter.Getter{
			&getter.GitGetter{Detectors: []getter.Detector{
				new(getter.GitHubDetector), new(getter.GitDetector), new(getter.BitBucketDetector), new(getter.GitLabDetector),
			}},
			&getter.HttpGetter{Netrc: true, DoNotCheckHeadFirst: true, XTerraformGetDisabled: true},
			new(getter.FileGetter),
		},
	}
	// The library would follow any link as it copied the folder out, so read does that.
	whole, folder := getter.SourceDirSubdir(source)
	request := &getter.Request{Src: withoutDepth(whole), Dst: filepath.Join(scratch, "download"), Pwd: working}
	// A local folder is linked, since it is only read. A link to one file would lead out of the download.
	info, err := os.Stat(strings.TrimPrefix(strings.TrimPrefix(whole, "file::"), "file://"))
	request.Copy = err == nil && !info.IsDir()
	download := request.Dst
	_, err = client.Get(ctx, request)
	if mismatch, ok := errors.AsType[*getter.ChecksumError](err); ok {
		return nil, fmt.Errorf("its checksum is %x, and not %x", mismatch.Actual, mismatch.Expected)
	}
	if err != nil {
		return nil, err
	}
	if folder == "" {
		return read(download, ".")
	}
	matched, err := getter.SubdirGlob(download, folder)
	if err != nil {
		return nil, errors.New("it has no single folder " + folder)
	}
	folder, err = filepath.Rel(download, matched)
	if err != nil {
		return nil, err
	}
	return read(download, filepath.ToSlash(folder))
}

// withoutDepth drops the depth from a git source that names a ref. The library's
// shallow clone has only the default branch, where conftest's has the ref.
func withoutDepth(source string) string {
	address, rawQuery, _ := strings.Cut(source, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil || !query.Has("ref") || !query.Has("depth") {
		return source
	}
	query.Del("depth")
	return address + "?" + query.Encode()
}
