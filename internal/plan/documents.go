package plan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/text"
)

// Limits on a plan. The JSON decoder adds its own, of 10,000 levels of nesting.
const (
	maxBytes       = 2 << 30
	maxModuleDepth = 200
)

// chunk is how much is read at once. It is large enough for two readers of one
// pipe to overlap, not take turns.
const chunk = 64 << 10

const showCommand = "run `terraform show -json PLANFILE > plan.json` and check that file"

// FormatError says that the input arrived whole and is no usable plan. Its text
// names the cause and the remedy, and never quotes the input.
type FormatError struct{ Cause, Remedy string }

func (e *FormatError) Error() string { return e.Cause + "; " + e.Remedy }

func notAPlan(cause string) error { return &FormatError{Cause: cause, Remedy: showCommand} }

// Documents calls read for each JSON object in the input: one, several in a
// row as Terragrunt prints them, or the elements of an array. An error from r
// itself is returned as it is; any other problem becomes a *FormatError.
func Documents(r io.Reader, read func(*jsontext.Decoder) error) error {
	source := &watchedReader{r: r}
	err := documents(source, read)
	if source.err != nil {
		return source.err
	}
	return err
}

func documents(r io.Reader, read func(*jsontext.Decoder) error) error {
	input := text.Reader(bufio.NewReaderSize(r, chunk))
	head, _ := input.Peek(8)
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return notAPlan("this is a binary plan")
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return &FormatError{"this is a gzip file", "unpack it first, for example with `gunzip -c FILE | plangate test -`"}
	case bytes.IndexByte(head, 0) >= 0:
		return &FormatError{
			"this is binary data, or UTF-16 with no byte order mark",
			"save the output of `terraform show -json PLANFILE` as UTF-8",
		}
	}

	dec := jsontext.NewDecoder(input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	count := 0
	for {
		kind := dec.PeekKind()
		if kind == '{' {
			if err := read(dec); err != nil {
				return explain(err)
			}
			count++
			continue
		}
		opensList := kind == '[' && dec.StackDepth() == 0
		_, err := dec.ReadToken()
		switch {
		case err == nil && (opensList || kind == ']'):
		case err == io.EOF && count > 0: //nolint:errorlint // A wrapped EOF is a truncation.
			return nil
		case err == io.EOF: //nolint:errorlint // As above.
			return notAPlan("the input is empty")
		case errors.Is(err, io.ErrUnexpectedEOF):
			return explain(err)
		default:
			return strayText(count)
		}
	}
}

func strayText(plansBefore int) error {
	where := "the input starts with text that is not a JSON plan"
	if plansBefore > 0 {
		where = "text follows the JSON plan"
	}
	return &FormatError{
		Cause: where + ", such as a log line or a wrapper's output",
		Remedy: "save only the standard output of `terraform show -json PLANFILE` (with setup-terraform set " +
			"`terraform_wrapper: false`; with Terragrunt pass `--tf-forward-stdout`)",
	}
}

// explain replaces the decoder's errors, which can quote the input.
func explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return notAPlan("the JSON is cut off before its end")
	case ok && syntax.Err != nil && syntax.Err.Error() == "exceeded max depth":
		return &FormatError{"the JSON nests deeper than the limit of 10,000 levels", "flatten the value that nests so deeply"}
	case ok:
		return notAPlan(fmt.Sprintf("the JSON is not valid at byte %d", syntax.ByteOffset))
	}
	return err
}

// watchedReader keeps a failure of the input apart from a fault in its content,
// so that a broken download is not mistaken for a broken plan.
type watchedReader struct {
	r    io.Reader
	size int64
	err  error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	w.size += int64(n)
	if w.size > maxBytes {
		err = &FormatError{"the input is larger than the limit of 2 GiB", "split the state, or check one plan at a time"}
	}
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}
