// Package spool holds a download in memory as compressed blocks, which can go to a
// worker as they are. A plan's JSON shrinks to a tenth or less, at a speed far above
// the network's.
package spool

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
)

// BlockBytes is the most that a block holds. It leaves room for a header, so that a
// block which does not compress fills a whole number of pages.
const BlockBytes = 128<<10 - 16

// Block is a compressed piece of a download.
type Block []byte

// scratch holds buffers that fit a block, compressed or not.
var scratch = sync.Pool{New: func() any { return new(make([]byte, s2.MaxEncodedLen(BlockBytes))) }}

// Spool is the start of a download, or all of it.
type Spool struct {
	blocks []Block
	// Stored counts the compressed bytes, and Length the original ones.
	Stored, Length int64
}

// ReadBlock adds the next block, and returns io.EOF after the last.
func (s *Spool) ReadBlock(r io.Reader) error {
	block, length, err := compress(r)
	s.blocks = append(s.blocks, block)
	s.Stored += int64(cap(block))
	s.Length += int64(length)
	return err
}

func compress(r io.Reader) (block Block, length int, err error) {
	plain := scratch.Get().(*[]byte)
	defer scratch.Put(plain)
	encoded := scratch.Get().(*[]byte)
	defer scratch.Put(encoded)

	length, err = io.ReadFull(r, (*plain)[:BlockBytes])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return bytes.Clone(s2.Encode(*encoded, (*plain)[:length])), length, err
}

// Reader returns the spool's content followed by the rest, which may be nil.
func (s *Spool) Reader(rest io.Reader) *Reader {
	if rest == nil {
		return NewReader(s.blocks, func() ([]Block, error) { return nil, io.EOF })
	}
	return NewReader(s.blocks, func() ([]Block, error) {
		block, _, err := compress(rest)
		return []Block{block}, err
	})
}

// Reader gives a download as bytes or as blocks. Use it in only one of the two ways.
type Reader struct {
	blocks []Block
	more   func() ([]Block, error)
	// err is what follows the last of the blocks.
	err             error
	decoded, unread []byte
}

// NewReader reads the blocks, and then calls more until that returns an error.
func NewReader(blocks []Block, more func() ([]Block, error)) *Reader {
	return &Reader{blocks: blocks, more: more}
}

// From returns r itself if it is a Reader.
func From(r io.Reader) *Reader {
	if spooled, ok := r.(*Reader); ok {
		return spooled
	}
	return new(Spool).Reader(r)
}

// Blocks returns the next blocks, until they have the size or more. It returns
// io.EOF together with the last.
func (r *Reader) Blocks(size int) ([]Block, error) {
	var blocks []Block
	for size > 0 {
		block, err := r.next()
		if err != nil {
			return blocks, err
		}
		blocks = append(blocks, block)
		size -= len(block)
	}
	return blocks, nil
}

func (r *Reader) next() (Block, error) {
	for len(r.blocks) == 0 {
		if r.err != nil {
			return nil, r.err
		}
		r.blocks, r.err = r.more()
	}
	block := r.blocks[0]
	r.blocks = r.blocks[1:]
	return block, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		block, err := r.next()
		if err != nil {
			return 0, err
		}
		r.decoded, err = s2.Decode(r.decoded, block)
		if err != nil {
			return 0, err
		}
		r.unread = r.decoded
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
