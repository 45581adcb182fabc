package hcledit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/internal/hcledit"
)

func TestFilterTakesAnItemsCommentsAndNoOthers(t *testing.T) {
	for name, test := range map[string]struct{ before, want string }{
		"attached comments":     {"a = 1\n\n# about\ndrop = 2 # beside\n\nb = 3\n", "a = 1\n\nb = 3\n"},
		"first and last":        {"drop = 1\n\na = 1\n\ndrop_too = 2", "a = 1\n"},
		"heading with a rest":   {"# heading\n\ndrop = 1\n\na = 2\n", "# heading\n\na = 2\n"},
		"heading with no rest":  {"a = 1\n\n# heading\n\ndrop = 1\n\n# next\n\nb = 2\n", "a = 1\n\n# next\n\nb = 2\n"},
		"licence":               {"# Copyright\n\ndrop = 1\n\n# next\n\na = 2\n", "# Copyright\n\n# next\n\na = 2\n"},
		"blank in a comment":    {"a = 1\n\n/* one\n\n two */\ndrop = 1\n", "a = 1\n"},
		"blanks in a heredoc":   {"drop = <<E\nx\nE\na = <<E\n\n\n# text\nE\n", "a = <<E\n\n\n# text\nE\n"},
		"CRLF and a BOM":        {"\ufeffdrop = 1\r\n\r\na = 1\r\n", "\ufeffa = 1\r\n"},
		"formatted stays so":    {"a    = 1\ndrop = 2\n", "a = 1\n"},
		"unformatted stays too": {"a   =   1\ndrop = 2\n", "a   =   1\n"},
	} {
		file, err := hcledit.Parse(name, []byte(test.before))
		if err != nil {
			t.Fatal(err)
		}
		editor := file.Edit()
		editor.Filter(nil, func(item hclsyntax.Node) bool { return !strings.HasPrefix(item.(*hclsyntax.Attribute).Name, "drop") })
		if diff := cmp.Diff(test.want, string(editor.Bytes())); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestAddOpensABlockThatIsOnOneLine(t *testing.T) {
	for before, want := range map[string]string{
		"m { a = 1 }\n":  "m {\n  a = 1\n  b = 2\n  c = 3\n}\n",
		"m { a  = 1 }\n": "m {\n a  = 1\nb = 2\nc = 3\n}\n",
		"m {}\n":         "m {\n  b = 2\n  c = 3\n}\n",
	} {
		file, err := hcledit.Parse("main.tf", []byte(before))
		if err != nil {
			t.Fatal(err)
		}
		editor := file.Edit()
		editor.Add(file.Body.Blocks[0], "b = 2")
		editor.Add(file.Body.Blocks[0], "c = 3")
		if diff := cmp.Diff(want, string(editor.Bytes())); diff != "" {
			t.Error(diff)
		}
	}
}
