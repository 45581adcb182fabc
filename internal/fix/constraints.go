package fix

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
)

// needs are the constraints that a draft has yet to write.
type needs struct {
	leastTerraform string
	leastProvider  struct{ name, version string }
	// fallback is the file for a terraform block, if the module has none to edit.
	fallback *hcledit.Editor
}

// terraformBlock opens the module's first terraform block that passes a test. Its node is nil if there is none.
func (s *site) terraformBlock(test func(*hclsyntax.Block) bool) (written, error) {
	for _, declaration := range s.syntax().Named("terraform") {
		if test(declaration.Block()) {
			return s.draft.open(s.syntax(), declaration)
		}
	}
	return written{}, nil
}

// requirements opens the required_providers block, of which a module can have only one.
func (s *site) requirements() (written, error) {
	hasRequirements := func(b *hclsyntax.Block) bool { return len(hcledit.Blocks(b.Body, "required_providers")) > 0 }
	w, err := s.terraformBlock(hasRequirements)
	if w.node != nil {
		w.node = hcledit.Blocks(w.block().Body, "required_providers")[0]
	}
	mayHideOne := s.syntax().Uneditable != "" || s.module().Basis != model.FromSource
	if err == nil && w.node == nil && mayHideOne {
		err = refuse("a version constraint is needed, and the module's own cannot be edited")
	}
	return w, err
}

// writeConstraints adds what the draft needs to the module's terraform blocks.
func (s *site) writeConstraints() {
	var missing []string
	if s.leastTerraform != "" {
		w, _ := s.terraformBlock(func(b *hclsyntax.Block) bool { return argumentOf(b, "required_version") != nil })
		if w.node != nil {
			raise(w.Editor, argumentOf(w.block(), "required_version"), s.leastTerraform)
		} else {
			missing = append(missing, "required_version = "+atLeast(s.leastTerraform))
		}
	}
	if name := s.leastProvider.name; name != "" {
		if w, _ := s.requirements(); w.node != nil {
			s.raiseProvider(w)
		} else {
			missing = append(missing, "\n"+block("required_providers")(s.requirement()))
		}
	}
	if len(missing) == 0 {
		return
	}
	if w, _ := s.terraformBlock(func(*hclsyntax.Block) bool { return true }); w.node != nil {
		w.Add(w.block(), "\n"+formatted(strings.Join(missing, "\n")))
		return
	}
	s.fallback.Append(block("terraform")(missing...))
}

func (s *site) requirement() string {
	name := s.leastProvider.name
	return name + " = {\nsource = " + hcledit.Quote(addr.OfficialNamespace+"/"+name) +
		"\nversion = " + atLeast(s.leastProvider.version) + "\n}"
}

func (s *site) raiseProvider(w written) {
	least := s.leastProvider.version
	entry := argumentOf(w.block(), s.leastProvider.name)
	_, isObject := entry.(*hclsyntax.ObjectConsExpr)
	switch {
	case entry == nil:
		w.Add(w.block(), formatted(s.requirement()))
	case !isObject:
		raise(w.Editor, entry, least)
	case hcledit.ObjectItem(entry, "version") != nil:
		raise(w.Editor, hcledit.ObjectItem(entry, "version").(hclsyntax.Expression), least)
	default:
		w.AddItems(entry.Range(), "version = "+atLeast(least))
	}
}

func atLeast(version string) string { return hcledit.Quote(">= " + version) }

// raise gives a constraint a new lower bound, and keeps its other terms.
func raise(editor *hcledit.Editor, constraint hclsyntax.Expression, least string) {
	terms := []string{">= " + least}
	for term := range strings.SplitSeq(hcledit.Constant(constraint), ",") {
		term = strings.TrimSpace(term)
		if term != "" && !strings.HasPrefix(term, ">") {
			terms = append(terms, term)
		}
	}
	editor.Replace(constraint.Range(), hcledit.Quote(strings.Join(terms, ", ")))
}
