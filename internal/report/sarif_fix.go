package report

import (
	"net/url"
	"path/filepath"

	"github.com/plangate/plangate/internal/finding"
)

type sarifFix struct {
	Description sarifText     `json:"description"`
	Changes     []sarifChange `json:"artifactChanges"`
}

type sarifChange struct {
	Artifact struct {
		URI string `json:"uri"`
	} `json:"artifactLocation"`
	Replacements []sarifReplacement `json:"replacements"`
}

type sarifReplacement struct {
	Deleted  sarifRegion `json:"deletedRegion"`
	Inserted sarifText   `json:"insertedContent"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

// sarifFixes gives one fix with all of a root's edits, since its providers share the blocks that are added.
func sarifFixes(edits []finding.Edit) []sarifFix {
	if len(edits) == 0 {
		return nil
	}
	var changes []sarifChange
	for i, edit := range edits {
		if i == 0 || edits[i-1].File != edit.File {
			var change sarifChange
			change.Artifact.URI = (&url.URL{Path: filepath.ToSlash(edit.File)}).String()
			changes = append(changes, change)
		}
		last := &changes[len(changes)-1]
		last.Replacements = append(last.Replacements, sarifReplacement{
			Deleted:  sarifRegion{edit.Start.Line, edit.Start.Column, edit.End.Line, edit.End.Column},
			Inserted: sarifText{edit.Text},
		})
	}
	return []sarifFix{{Description: sarifText{"What plangate fix writes for this root"}, Changes: changes}}
}
