package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/text"
)

// pendingCopies returns the copies whose source is in one tree, and that the other does not have yet.
func pendingCopies(fromTop, toTop string, copies []manifest.Copy) []manifest.Copy {
	return slices.DeleteFunc(slices.Clone(copies), func(c manifest.Copy) bool {
		source, sourceErr := os.Stat(filepath.Join(fromTop, c.From))
		_, targetErr := os.Lstat(filepath.Join(toTop, c.To))
		return sourceErr != nil || source.IsDir() || targetErr == nil
	})
}

// writeCopies gives a tree the files that the patch may not hold. It replaces none.
func writeCopies(fromTop, toTop string, copies []manifest.Copy) error {
	for _, c := range pendingCopies(fromTop, toTop, copies) {
		content, err := contentOf(fromTop, c)
		if err != nil {
			return err
		}
		if err := createFile(filepath.Join(fromTop, c.From), filepath.Join(toTop, c.To), content); err != nil {
			return err
		}
	}
	return nil
}

// createFile writes a file with the permissions of another.
func createFile(like, name string, content []byte) error {
	info, err := os.Stat(like)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	// A part under another name would not be ignored or filtered, so the file is written in place.
	if err := os.WriteFile(name, content, info.Mode().Perm()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

func contentOf(top string, c manifest.Copy) ([]byte, error) {
	content, err := os.ReadFile(filepath.Join(top, c.From))
	if err != nil || len(c.Set)+len(c.Drop) == 0 {
		return content, err
	}
	if filepath.Ext(c.From) == ".json" {
		return editJSON(c, content)
	}
	file, err := hcledit.Parse(c.From, content)
	if err != nil {
		return nil, fmt.Errorf("%w; if git encrypts the file, unlock it first", err)
	}
	editor := file.Edit()
	editor.Filter(nil, func(item hclsyntax.Node) bool {
		attribute, isAttribute := item.(*hclsyntax.Attribute)
		return !isAttribute || !slices.Contains(c.Drop, attribute.Name)
	})
	for _, name := range slices.Sorted(maps.Keys(c.Set)) {
		if attribute := file.Body.Attributes[name]; attribute != nil {
			editor.Replace(attribute.Expr.Range(), c.Set[name])
		} else {
			editor.Append(name + " = " + c.Set[name])
		}
	}
	return editor.Bytes(), nil
}

func editJSON(c manifest.Copy, content []byte) ([]byte, error) {
	var values map[string]jsontext.Value
	if json.UnmarshalRead(text.Reader(bytes.NewReader(content)), &values) != nil || values == nil {
		return nil, fmt.Errorf("%s is not a JSON object; if git encrypts the file, unlock it first", c.From)
	}
	for _, name := range c.Drop {
		delete(values, name)
	}
	for name, written := range c.Set {
		expr, diagnostics := hclsyntax.ParseExpression([]byte(written), manifest.File, hcl.InitialPos)
		if diagnostics.HasErrors() {
			return nil, diagnostics
		}
		value, _ := expr.Value(nil)
		var err error
		if values[name], err = (ctyjson.SimpleJSONValue{Value: value}).MarshalJSON(); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", manifest.File, name, err)
		}
	}
	encoded, err := json.Marshal(values, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(encoded, '\n'), err
}

// CheckCopies refuses to put what git ignores or filters where git would store it in clear.
func (s *Session) CheckCopies(ctx context.Context) error {
	for _, c := range pendingCopies(s.Repo.Top, s.Repo.Top, s.Manifest.Copies) {
		if !s.Repo.Private(c.From) || s.Repo.WouldIgnore(ctx, c.To) {
			continue
		}
		attributes, err := s.Repo.Attributes(ctx, []string{c.To})
		if err != nil {
			return err
		}
		if !attributes[c.To].HasFilter() {
			return fmt.Errorf("git would store %s in clear, and it is a copy of %s, which git ignores or filters; "+
				"put back the lines that the patch adds to .gitignore or .gitattributes", c.To, c.From)
		}
	}
	return nil
}

// DeliverCopies gives the user's own new roots the files that the patch may not hold, and
// the old roots' downloaded modules. It returns the paths of those files.
func (s *Session) DeliverCopies() (written []string, err error) {
	for _, root := range s.Manifest.Roots {
		from := filepath.Join(s.Repo.Top, root.Old, ".terraform", "modules")
		to := filepath.Join(s.Repo.Top, root.New, ".terraform", "modules")
		if _, err := os.Stat(to); errors.Is(err, fs.ErrNotExist) && os.CopyFS(to, os.DirFS(from)) != nil {
			// There are none, or init will download them.
			_ = os.RemoveAll(to)
		}
	}
	for _, c := range pendingCopies(s.Repo.Top, s.Repo.Top, s.Manifest.Copies) {
		written = append(written, c.To)
	}
	return written, writeCopies(s.Repo.Top, s.Repo.Top, s.Manifest.Copies)
}

// WithdrawCopies deletes the copies that are still as they were written, since git may
// not ignore or filter them once the patch is reverted. It returns the paths of those that it leaves.
func (s *Session) WithdrawCopies() (left []string) {
	for _, c := range s.Manifest.Copies {
		name := filepath.Join(s.Repo.Top, c.To)
		present, err := os.ReadFile(name)
		if err != nil {
			continue
		}
		written, err := contentOf(s.Repo.Top, c)
		// Init rewrites a lock file, and nothing is lost with it.
		isAsWritten := bytes.Equal(present, written) || filepath.Base(name) == lockFile
		if err != nil || !isAsWritten || os.Remove(name) != nil {
			left = append(left, c.To)
		}
	}
	return left
}
