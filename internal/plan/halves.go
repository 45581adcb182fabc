package plan

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/parallel"
)

// A large plan is cut in two at a comma between two of its resource_changes, and
// each half is made a document of its own:
//
//	{"planned_values":…,"resource_changes":[{…},{…}   ]}
//	{"resource_changes":[   {…},{…}],"prior_state":…,"configuration":…}
//
// The place of the cut is a guess. It was right if both documents are valid and the
// first ends in resource_changes. If not, the caller reads the file from its start.
const (
	changesKey       = "resource_changes"
	endOfFirstHalf   = `]}`
	startOfOtherHalf = `{"` + changesKey + `":[`
)

// smallestToCut is the size below which the other core is busy with the rules anyway.
const smallestToCut = 1 << 20

// readInHalves returns the file's one plan, or nil if it cannot be read this way.
func readInHalves(file *io.SectionReader, keep Keep) *model.Root {
	if file.Size() < smallestToCut || file.Size() > maxBytes {
		return nil
	}
	comma, found := findCut(file)
	if !found {
		return nil
	}
	return readCutAt(file, comma, keep)
}

// findCut returns the offset of a comma near the file's middle that seems to come before a change.
func findCut(file *io.SectionReader) (comma int64, found bool) {
	startOfChange := regexp.MustCompile(`\}\s*(,)\s*\{\s*"address":[^{}]*"change":\s*\{\s*"actions":`)
	window := make([]byte, 4*chunk)
	// The changes are in the middle of most plans, and off it in one that mostly creates or destroys.
	for _, percent := range []int64{50, 40, 60, 30, 70} {
		offset := file.Size() * percent / 100
		// A short read only narrows the search.
		n, _ := file.ReadAt(window, offset)
		if match := startOfChange.FindSubmatchIndex(window[:n]); match != nil {
			return offset + int64(match[2]), true
		}
	}
	return 0, false
}

func readCutAt(file *io.SectionReader, comma int64, keep Keep) *model.Root {
	firstHalf := io.MultiReader(io.NewSectionReader(file, 0, comma), strings.NewReader(endOfFirstHalf))
	otherHalf := io.MultiReader(strings.NewReader(startOfOtherHalf), io.NewSectionReader(file, comma+1, file.Size()))
	first := newReader(keep, likelyResources(file.Size()))
	other := newReader(keep, 0)
	queue := newEntryQueue()
	other.record = queue.add

	var otherErr error
	wait := parallel.Start(func() {
		defer queue.close()
		otherErr = other.onlyDocument(otherHalf)
	})
	firstErr := first.onlyDocument(firstHalf)
	// Recording in the file's order gives the same plan as reading it from start to end.
	queue.drain(first.record)
	wait()

	if firstErr != nil || otherErr != nil || !meetInChanges(first, other) {
		return nil
	}
	first.merge(other)
	if first.finish() != nil {
		return nil
	}
	return first.root
}

// likelyResources guesses low at how many resources a plan of this size has, which spares growing their table.
func likelyResources(size int64) int {
	const bytesEach, most = 4096, 50_000
	return int(min(size/bytesEach, most))
}

func (r *reader) onlyDocument(input io.Reader) error {
	return Documents(input, func(dec *jsontext.Decoder) error {
		if r.stream != nil {
			return errors.New("the file holds several documents")
		}
		return r.document(dec)
	})
}

// meetInChanges reports whether the cut was in resource_changes, and no other section is in both halves.
func meetInChanges(first, other *reader) bool {
	for name := range other.sections {
		if first.sections[name] && name != changesKey {
			return false
		}
	}
	return first.lastSection == changesKey
}

// entryQueue takes entries from one goroutine to another, in batches.
type entryQueue struct {
	filling []entry
	full    chan []entry
}

const (
	entriesInBatch = 128
	// mostBatches bounds the queue at about 35 MB.
	mostBatches = 2048
)

func newEntryQueue() *entryQueue {
	return &entryQueue{filling: make([]entry, 0, entriesInBatch), full: make(chan []entry, mostBatches)}
}

func (q *entryQueue) add(e entry) {
	q.filling = append(q.filling, e)
	if len(q.filling) == entriesInBatch {
		q.full <- q.filling
		q.filling = make([]entry, 0, entriesInBatch)
	}
}

func (q *entryQueue) close() {
	q.full <- q.filling
	close(q.full)
}

// drain passes on every entry, and returns when the queue is closed.
func (q *entryQueue) drain(record func(entry)) {
	for batch := range q.full {
		for _, e := range batch {
			record(e)
		}
	}
}
