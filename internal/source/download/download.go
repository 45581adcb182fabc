// Package download fetches remote modules with the user's own terraform or tofu,
// and so with the user's own credentials, into a cache outside the checkout.
//
// A module's source can name any host, so this is only for code that the user trusts.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/source"
)

const timeLimit = 5 * time.Minute

// Cache fetches each module once. It is safe for concurrent use.
type Cache struct {
	dir string

	mutex   sync.Mutex
	fetches map[source.Remote]func() (string, error)
	// temporary lists the downloads that may be out of date by the next run.
	temporary []string
}

// Open returns the cache in the user's cache folder.
func Open() (*Cache, error) {
	home, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("--get needs a cache folder: %w", err)
	}
	dir := filepath.Join(home, "plangate", "modules")
	return &Cache{dir: dir, fetches: map[source.Remote]func() (string, error){}}, os.MkdirAll(dir, 0o700)
}

// Close removes the modules that were not pinned to one version.
func (c *Cache) Close() error {
	var err error
	for _, dir := range c.temporary {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// Get returns the folder of a root module whose one call, source.FetchedCall, has been downloaded.
func (c *Cache) Get(ctx context.Context, module source.Remote, openTofu bool) (string, error) {
	c.mutex.Lock()
	fetch := c.fetches[module]
	if fetch == nil {
		fetch = sync.OnceValues(func() (string, error) { return c.fetch(ctx, module, openTofu) })
		c.fetches[module] = fetch
	}
	c.mutex.Unlock()
	return fetch()
}

func (c *Cache) fetch(ctx context.Context, module source.Remote, openTofu bool) (string, error) {
	sum := sha256.Sum256([]byte(module.Source + "\n" + module.Version))
	kept := filepath.Join(c.dir, hex.EncodeToString(sum[:16]))
	pinned := catalog.IsPinned(module.Source, module.Version)
	if _, err := os.Stat(kept); err == nil && pinned {
		return kept, nil
	}
	dir, err := os.MkdirTemp(c.dir, "fetch-")
	if err != nil {
		return "", err
	}
	c.mutex.Lock()
	c.temporary = append(c.temporary, dir)
	c.mutex.Unlock()

	if err := get(ctx, dir, caller(module), openTofu); err != nil {
		return "", err
	}
	// Renaming shows a download to other runs only once it is whole. One of them may have been first.
	if pinned && os.Rename(dir, kept) == nil {
		return kept, nil
	}
	return dir, nil
}

// caller returns a root module that does nothing but call the module.
func caller(module source.Remote) []byte {
	file := hclwrite.NewEmptyFile()
	call := file.Body().AppendNewBlock("module", []string{source.FetchedCall}).Body()
	call.SetAttributeValue("source", cty.StringVal(module.Source))
	if module.Version != "" {
		call.SetAttributeValue("version", cty.StringVal(module.Version))
	}
	return file.Bytes()
}

// get runs the program on a root module of one file.
func get(ctx context.Context, dir string, root []byte, openTofu bool) error {
	program, err := findProgram(openTofu)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), root, 0o600); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	// The working directory stays, since a version manager picks its program by that.
	command := exec.CommandContext(ctx, program, "-chdir="+dir, "get", "-no-color")
	command.Env = append(os.Environ(), "TF_DATA_DIR=.terraform", "GIT_TERMINAL_PROMPT=0")
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	if err == nil || (command.ProcessState.ExitCode() == 1 && isDownloaded(dir, string(output))) {
		return nil
	}
	return fmt.Errorf("%s get failed: %s", filepath.Base(program), cmp.Or(summary(string(output)), err.Error()))
}

// isDownloaded reports whether the program failed only after it had the module. It then
// finds that the call lacks arguments or providers, or that the module is for another version.
func isDownloaded(dir, output string) bool {
	entries, _ := os.ReadDir(filepath.Join(dir, ".terraform", "modules", source.FetchedCall))
	words := strings.Join(strings.Fields(output), " ")
	return len(entries) > 0 && !strings.Contains(words, `download module "`+source.FetchedCall+`"`)
}

func findProgram(openTofu bool) (string, error) {
	names := []string{"terraform", "tofu"}
	if openTofu {
		names = []string{"tofu", "terraform"}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither terraform nor tofu is on the PATH")
}

// summary returns the first line of the first error. The other lines can quote a
// source, which may hold a password.
func summary(output string) string {
	for line := range strings.Lines(output) {
		if text, ok := strings.CutPrefix(line, "Error: "); ok {
			return strings.TrimSpace(text)
		}
	}
	return ""
}
