package plan

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// stream walks JSON without building it. The first error sticks and ends every
// loop, so that callers check once.
type stream struct {
	dec *jsontext.Decoder
	err error
	// strings holds one copy of each string, since a plan repeats few of them often.
	strings map[string]string
	// recent saves hashing the few strings that every entry has.
	recent  [64]string
	scratch []byte
}

func newStream(dec *jsontext.Decoder) *stream {
	return &stream{dec: dec, strings: map[string]string{}}
}

func streamOf(raw []byte) *stream {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	return newStream(jsontext.NewDecoder(bytes.NewBuffer(raw), lenient...))
}

func (s *stream) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// expect reports whether a value of the kind comes next. It consumes a null,
// which stands for an absent value, and fails on anything else.
func (s *stream) expect(kind jsontext.Kind, what string) bool {
	next := s.dec.PeekKind()
	if s.err != nil || next == kind {
		return s.err == nil
	}
	offset := s.dec.InputOffset()
	s.raw()
	if next != 'n' {
		s.fail(notAPlan(fmt.Sprintf("this is not a plan: %s should follow byte %d", what, offset)))
	}
	return false
}

// within yields once for each member or element of the value that comes next.
func (s *stream) within(open, end jsontext.Kind, what string, yield func() bool) {
	if !s.expect(open, what) {
		return
	}
	_, s.err = s.dec.ReadToken()
	for s.err == nil && s.dec.PeekKind() != end && yield() { //nolint:revive // yield does the work.
	}
	if s.err == nil {
		_, s.err = s.dec.ReadToken()
	}
}

// object yields each key, which is valid until the next read. The loop's body
// must consume the value.
func (s *stream) object() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s.within('{', '}', "an object", func() bool {
			key := unquote(s.raw())
			return s.err == nil && yield(key)
		})
	}
}

// array yields once for each element. The loop's body must consume it.
func (s *stream) array() func(func() bool) {
	return func(yield func() bool) { s.within('[', ']', "an array", yield) }
}

// raw returns the next value, which is valid until the next read. It is also
// the fastest way to pass over a small value.
func (s *stream) raw() []byte {
	if s.err != nil {
		return nil
	}
	var value jsontext.Value
	value, s.err = s.dec.ReadValue()
	return value
}

// skip passes over a value of any size in bounded memory.
func (s *stream) skip() {
	if s.err == nil {
		s.err = s.dec.SkipValue()
	}
}

// copy returns the next value for keeping, or nil if it is null.
func (s *stream) copy() []byte {
	if value := s.raw(); len(value) > 0 && value[0] != 'n' {
		return bytes.Clone(value)
	}
	return nil
}

func (s *stream) isTrue() bool { return string(s.raw()) == "true" }

func (s *stream) string() string {
	if !s.expect('"', "a string") {
		return ""
	}
	return s.intern(unquote(s.raw()))
}

// scratchString reads a string that is seldom needed. It is valid until the next call.
func (s *stream) scratchString() []byte {
	if !s.expect('"', "a string") {
		return nil
	}
	s.scratch = append(s.scratch[:0], unquote(s.raw())...)
	return s.scratch
}

func (s *stream) intern(value []byte) string {
	if len(value) == 0 {
		return ""
	}
	slot := &s.recent[(len(value)*7+int(value[len(value)-1]))%len(s.recent)]
	if *slot != string(value) {
		var known bool
		if *slot, known = s.strings[string(value)]; !known {
			*slot = string(value)
			s.strings[*slot] = *slot
		}
	}
	return *slot
}

func (s *stream) stringList() []string {
	var list []string
	for range s.array() {
		list = append(list, s.string())
	}
	return list
}

func unquote(quoted []byte) []byte {
	if len(quoted) < 2 {
		return nil
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	// The only possible error is invalid UTF-8, which comes back replaced.
	plain, _ := jsontext.AppendUnquote(nil, quoted)
	return plain
}
