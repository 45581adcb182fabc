package atlantis

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// Unlisted stands for a repository that no entry was written for.
const Unlisted = "unlisted.invalid/unlisted/unlisted"

// SampleIDs returns IDs that the entry matches, one for each alternative in its
// pattern. They let a pattern be resolved against the other entries as a real ID would be.
func (e *Entry) SampleIDs() []string {
	switch {
	case e.pattern == nil:
		return []string{e.ID}
	case e.Matches(Unlisted):
		return []string{Unlisted}
	}
	parsed, err := syntax.Parse(e.pattern.String(), syntax.Perl)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(samples(parsed.Simplify()), func(id string) bool { return !e.Matches(id) })
}

func samples(re *syntax.Regexp) []string {
	const most = 64
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return []string{strings.ToLower(string(re.Rune))}
		}
		return []string{string(re.Rune)}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		// A dot in a host's name is seldom escaped.
		return []string{"."}
	case syntax.OpCharClass:
		return []string{sampleOfClass(re.Rune)}
	case syntax.OpCapture, syntax.OpStar, syntax.OpPlus, syntax.OpQuest:
		return samples(re.Sub[0])
	case syntax.OpAlternate:
		var all []string
		for _, sub := range re.Sub {
			all = append(all, samples(sub)...)
		}
		return all
	}
	// What is left is a sequence, or an anchor, which has no parts.
	all := []string{""}
	for _, sub := range re.Sub {
		var longer []string
		for _, ending := range samples(sub) {
			for _, start := range all {
				longer = append(longer, start+ending)
			}
		}
		all = longer[:min(len(longer), most)]
	}
	return all
}

// sampleOfClass takes the end of a range, which is the least likely to spell another entry's name.
func sampleOfClass(ranges []rune) string {
	if len(ranges) == 0 {
		return ""
	}
	return string(ranges[len(ranges)-1])
}
