package runtask

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
)

// blockBytes leaves room for a header, so that a block that does not compress
// fills a whole number of pages.
const blockBytes = 128<<10 - 16

// scratch holds buffers that fit a block, compressed or not.
var scratch = sync.Pool{New: func() any { return new(make([]byte, s2.MaxEncodedLen(blockBytes))) }}

// spool holds a download in memory, as compressed blocks. A plan's JSON shrinks
// to about a tenth, at a speed far above the network's.
type spool struct {
	blocks [][]byte
	// stored counts the compressed bytes, and length the original ones.
	stored, length int64
}

// readBlock adds the next block, and returns io.EOF after the last.
func (s *spool) readBlock(r io.Reader) error {
	plain := scratch.Get().(*[]byte)
	defer scratch.Put(plain)
	encoded := scratch.Get().(*[]byte)
	defer scratch.Put(encoded)

	n, err := io.ReadFull(r, (*plain)[:blockBytes])
	block := bytes.Clone(s2.Encode(*encoded, (*plain)[:n]))
	s.blocks = append(s.blocks, block)
	s.stored += int64(cap(block))
	s.length += int64(n)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return io.EOF
	}
	return err
}

func (s *spool) reader() io.Reader { return &spoolReader{blocks: s.blocks} }

type spoolReader struct {
	blocks          [][]byte
	decoded, unread []byte
}

func (r *spoolReader) Read(p []byte) (n int, err error) {
	for len(r.unread) == 0 {
		if len(r.blocks) == 0 {
			return 0, io.EOF
		}
		r.decoded, err = s2.Decode(r.decoded, r.blocks[0])
		if err != nil {
			return 0, err
		}
		r.unread = r.decoded
		r.blocks = r.blocks[1:]
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
