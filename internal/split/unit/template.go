package unit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/terragrunt"
)

var (
	escape = strings.NewReplacer("${", "$${", "%{", "%%{")
	// unknownValue matches what stands for an unknown value in assembled code.
	unknownValue = regexp.MustCompile(`\b` + model.WrapperValues + `\.value\d+`)
)

// template turns generated code back into a template. A line that the original has too gets all its
// interpolations back. In any other, the values that can be recognised do. spell gives the
// expression for a value, if the template can refer to it.
func (h *half) template(
	file terragrunt.GeneratedFile, wanted string, spell func(terragrunt.Stretch) (string, bool),
) (string, error) {
	original := linesOf(file.Stretches)
	var text strings.Builder
	for line := range strings.Lines(wanted) {
		stretches, ok := original[withoutSpaces(line)]
		if !ok {
			stretches = recognise(line, file.Stretches)
		}
		for _, stretch := range aligned(line, stretches) {
			if expr, isSpelt := spell(stretch); isSpelt {
				text.WriteString("${" + expr + "}")
			} else if err := h.checkFrozen(file, stretch); err != nil {
				return "", err
			} else {
				text.WriteString(escape.Replace(stretch.Text))
			}
		}
	}
	return text.String(), nil
}

// checkFrozen refuses to write out text that only a run knows, that is this machine's, or that may be secret.
func (h *half) checkFrozen(file terragrunt.GeneratedFile, stretch terragrunt.Stretch) error {
	switch {
	case unknownValue.MatchString(stretch.Text) || strings.Contains(stretch.Text, h.before.Top):
		return h.refuse("the generated file %s must be divided, and a value in it cannot be named in the unit's own file; "+
			"write its generate block there", file.Name)
	case h.isPrivate(stretch.File) || (stretch.IsValue && h.readsPrivate()):
		return h.refuse("the generated file %s must be divided, and may hold something from a file that git ignores "+
			"or filters; write its generate block in the unit's own file", file.Name)
	}
	return nil
}

func (h *half) readsPrivate() bool { return slices.ContainsFunc(h.before.reads, h.isPrivate) }

// linesOf divides stretches into lines, keyed by their text. A value of several lines counts as words.
func linesOf(stretches []terragrunt.Stretch) map[string][]terragrunt.Stretch {
	lines := map[string][]terragrunt.Stretch{}
	var current []terragrunt.Stretch
	var text string
	for _, stretch := range append(slices.Clip(stretches), terragrunt.Stretch{Text: "\n"}) {
		if strings.Contains(stretch.Text, "\n") {
			stretch.Expr = ""
		}
		for segment := range strings.Lines(stretch.Text) {
			stretch.Text = segment
			current = append(current, stretch)
			text += segment
			if strings.HasSuffix(segment, "\n") {
				lines[withoutSpaces(text)] = current
				current = nil
				text = ""
			}
		}
		if stretch.Text == "" && stretch.IsValue {
			current = append(current, stretch)
		}
	}
	return lines
}

// aligned gives a line's stretches the spacing that the line now has before its first value.
func aligned(line string, stretches []terragrunt.Stretch) []terragrunt.Stretch {
	if !slices.ContainsFunc(stretches, func(s terragrunt.Stretch) bool { return s.IsValue }) {
		return []terragrunt.Stretch{{Text: line, File: stretches[0].File}}
	}
	name, _, hasName := strings.Cut(line, "=")
	oldName, rest, hadName := strings.Cut(stretches[0].Text, "=")
	if hasName && hadName && !stretches[0].IsValue && withoutSpaces(name) == withoutSpaces(oldName) {
		stretches = slices.Clone(stretches)
		stretches[0].Text = name + "=" + rest
	}
	return stretches
}

// recognise finds the original's values in a line that was edited: an unknown one anywhere,
// and a known one where it is too long to be there by chance.
func recognise(line string, original []terragrunt.Stretch) []terragrunt.Stretch {
	const shortest = 4
	values := slices.DeleteFunc(slices.Clone(original), func(s terragrunt.Stretch) bool {
		return !s.IsValue || len(s.Text) < shortest || strings.Contains(s.Text, "\n")
	})
	slices.SortStableFunc(values, func(a, b terragrunt.Stretch) int { return cmp.Compare(len(b.Text), len(a.Text)) })
	var stretches []terragrunt.Stretch
	copied := 0
	for at := 0; at < len(line); at++ {
		isInString := strings.Count(line[:at], `"`)%2 == 1
		i := slices.IndexFunc(values, func(value terragrunt.Stretch) bool {
			return strings.HasPrefix(line[at:], value.Text) && (isInString || unknownValue.MatchString(value.Text))
		})
		if i >= 0 {
			stretches = append(stretches, terragrunt.Stretch{Text: line[copied:at]}, values[i])
			copied = at + len(values[i].Text)
			at = copied - 1
		}
	}
	return append(stretches, terragrunt.Stretch{Text: line[copied:]})
}
