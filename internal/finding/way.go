package finding

// Edit replaces a part of a source file. End is the first place that it leaves alone.
type Edit struct {
	File       string
	Start, End Place
	Text       string
}

// Place is a line and a column, both from 1. Columns count UTF-16 code units, as editors do.
type Place struct{ Line, Column int }

// Way is how a blocked root gets past the gate.
type Way string

// The ways. A root that is not blocked has none.
const (
	// ByFix is plangate fix alone.
	ByFix Way = "fix"
	// BySplit is plangate split, and plangate fix for any other failure.
	BySplit Way = "split"
	ByHand  Way = "hand"
)

// WayOut says what removes all the failures among a root's findings.
func WayOut(findings []Finding) Way {
	var way Way
	for _, f := range findings {
		switch {
		case !f.IsFailure():
		case f.Rule == "same-state-cluster":
			way = BySplit
		case !f.Fixable && !f.FixableAfterSplit:
			return ByHand
		case way == "":
			way = ByFix
		}
	}
	return way
}
