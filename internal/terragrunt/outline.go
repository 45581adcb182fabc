package terragrunt

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/text"
)

// Outline says where the parts of a unit are written, for whoever edits it. Its paths are in the checkout.
type Outline struct {
	// File is the unit's own, or for a unit of a stack its template's.
	File         string
	IsInStack    bool
	Includes     []Include
	Dependencies []Dependency
	// RemoteState is nil if none is set. StateFile is where it is written.
	RemoteState *eval.Term
	StateFile   string
	// Arguments holds the arguments of each extra_arguments block.
	Arguments []*eval.Term
}

// Include is an include block of the unit's own file.
type Include struct{ Label, File string }

// Dependency is a dependency block. Dir is empty if it is not known.
type Dependency struct{ Label, File, Dir string }

// Outline describes a unit that was read without an error.
func (u *Unit) Outline() Outline {
	r := u.reading
	c := u.config
	outline := Outline{
		File:        r.place(nil).File,
		IsInStack:   len(r.placed) > 0,
		Includes:    r.includes,
		RemoteState: c.remoteState.Term,
		StateFile:   c.remoteState.file,
	}
	for _, b := range c.dependencies {
		dir, _ := r.locate(r.unit, b.At("config_path"))
		outline.Dependencies = append(outline.Dependencies, Dependency{Label: b.label, File: b.file, Dir: dir})
	}
	for _, b := range c.extraArguments {
		outline.Arguments = append(outline.Arguments, b.At("arguments"))
	}
	return outline
}

// GeneratedFile is a file that a generate block writes.
type GeneratedFile struct {
	// Label is that of the block, and File is where the block is written.
	Name, Label, File string
	// Stretches make up the content.
	Stretches []Stretch
}

// Stretch is a part of a generated file.
type Stretch struct {
	Text string
	// IsValue is set unless it is a template's own words.
	IsValue bool
	// Expr is the expression that gives a value, if one is written for it. File is where that is, or the words.
	Expr, File string
}

// Generated lists the files that an assembly of the unit generates.
func (u *Unit) Generated(a *Assembly) []GeneratedFile {
	var files []GeneratedFile
	for _, name := range slices.Sorted(maps.Keys(a.generated)) {
		written := a.generated[name]
		file := GeneratedFile{Name: name, Label: written.block.label, File: written.block.file}
		for _, piece := range written.pieces {
			file.Stretches = append(file.Stretches, u.reading.stretchOf(piece))
		}
		files = append(files, file)
	}
	return files
}

func (r *reading) stretchOf(piece eval.Piece) Stretch {
	if piece.Term == nil {
		return Stretch{Text: piece.Text, File: r.paths[piece.Range.Filename]}
	}
	written := piece.Term.Range()
	stretch := Stretch{Text: piece.Text, IsValue: true, File: r.paths[written.Filename]}
	content, err := r.checkout.ReadFile(stretch.File)
	if err == nil {
		content, err = text.Decode(content)
	}
	if err == nil && written.CanSliceBytes(content) {
		stretch.Expr = string(written.SliceBytes(content))
	}
	if piece.IsEncoded && stretch.Expr != "" {
		stretch.Expr = "jsonencode(" + stretch.Expr + ")"
	}
	return stretch
}

// OwnCode names the Terraform files in the unit's own folder.
func (a *Assembly) OwnCode() []string { return a.ownCode }

// HasSource reports whether terraform.source is set. Subfolder is what follows // in it.
func (a *Assembly) HasSource() (subfolder string, isSet bool) {
	return a.source.subfolder, a.source.isSet()
}

// Written returns the path in the checkout and the line at which a line of a generated file
// starts. isTemplate says whether ${ and %{ must be escaped there.
func (a *Assembly) Written(name string, line int) (file string, original int, isTemplate, ok bool) {
	generated := a.generated[name]
	position, ok := generated.lines[line]
	return position.File, position.Line, !generated.isVerbatim, ok
}
