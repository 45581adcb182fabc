package source

import (
	"crypto/sha256"
	"errors"
	"strings"
	"sync"

	"github.com/plangate/plangate/internal/finding"
)

// contentKey is equal for files that parse alike, wherever they are.
type contentKey struct {
	sum    [sha256.Size]byte
	isJSON bool
}

func keyOf(name string, content []byte) contentKey {
	return contentKey{sum: sha256.Sum256(content), isJSON: strings.HasSuffix(name, ".json")}
}

// parsedFile is the syntax that all copies of a file share, so nothing may change
// it. The file names in its positions are those of whichever copy came first.
type parsedFile struct {
	load load

	once   sync.Once
	blocks []block
	err    error
}

// largeFiles makes large files take turns, which bounds the parser's memory.
var largeFiles sync.Mutex

// parse does nothing if a copy was parsed, and waits if one is being parsed.
func (f *parsedFile) parse(name string, content []byte) {
	f.once.Do(func() {
		if f.load.tokens > maxFileTokens/10 {
			largeFiles.Lock()
			defer largeFiles.Unlock()
		}
		f.blocks, f.err = parseBlocks(name, content)
	})
}

func parseBlocks(name string, content []byte) (all []block, err error) {
	// A panic here would be on a goroutine that nothing else guards.
	defer func() {
		if recover() != nil {
			err = &Error{Position: finding.Position{File: name}, Cause: "the HCL parser failed on this file"}
		}
	}()
	body, err := parse(name, content)
	if err != nil {
		return nil, err
	}
	return blocks(name, body)
}

// relocated returns a parser's error with its position in the given file.
func (r *Reader) relocated(err error, name string) error {
	original, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	moved := *original
	moved.Position = r.tree.Position(name, original.Position.Line)
	return &moved
}

// parseCache keeps the files that recent roots used, since roots share modules
// and copy each other's files. A large tree's syntax would not fit in memory.
type parseCache struct {
	mutex        sync.Mutex
	recent, old  map[contentKey]*parsedFile
	recentTokens int
}

// generationTokens is how much syntax gathers before unused files are dropped.
const generationTokens = 100_000

// file returns the entry for some content, which may not be parsed yet.
func (c *parseCache) file(key contentKey, content []byte) *parsedFile {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if file := c.recent[key]; file != nil {
		return file
	}
	file := c.old[key]
	if file == nil {
		file = &parsedFile{load: load{files: 1, bytes: len(content), tokens: tokens(content)}}
	}
	if c.recent == nil {
		c.recent = map[contentKey]*parsedFile{}
	}
	c.recent[key] = file
	c.recentTokens += file.load.tokens
	return file
}

// age drops the files that were not used since it last dropped any. It runs
// between roots, so that a module that every root calls stays, however large.
func (c *parseCache) age() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.recentTokens > generationTokens {
		c.old = c.recent
		c.recent = nil
		c.recentTokens = 0
	}
}
