package transfer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/migrate/proof"
	"github.com/plangate/plangate/internal/migrate/state"
	"github.com/plangate/plangate/internal/text"
)

// Ledger is the folder that keeps a record and the backups of each environment.
type Ledger struct{ Dir string }

// Identity tells a state from every other.
type Identity struct {
	Place   string `json:"place"`
	Lineage string `json:"lineage"`
}

func (i Identity) String() string {
	if i.Lineage == "" {
		return text.Span(i.Place)
	}
	return text.Span(i.Place) + " (lineage " + text.Line(i.Lineage) + ")"
}

// Phase is how far a migration has come.
type Phase string

// The phases. With none, the old state holds everything.
const (
	moving     Phase = "moving"
	moved      Phase = "moved"
	movingBack Phase = "moving back"
)

// Record is what is kept of one environment's migration.
type Record struct {
	Name  string   `json:"name"`
	Old   Identity `json:"old"`
	New   Identity `json:"new"`
	Phase Phase    `json:"phase,omitempty"`
	// Outputs are the old state's before the move, and Added names those that the move gave it.
	Outputs state.Outputs `json:"outputs,omitempty"`
	Added   []string      `json:"added,omitempty"`
	// Baseline and VarFiles are kept because a server cannot plan the old code again once the state has moved.
	Baseline   proof.Baseline `json:"baseline,omitempty"`
	VarFiles   VarFiles       `json:"var_files,omitzero"`
	HoldsLocks bool           `json:"holds_locks,omitzero"`
}

// HasMoved reports whether the migration finished, and was not rolled back.
func (r Record) HasMoved() bool { return r.Phase == moved }

// HasStarted reports whether the new state may hold objects.
func (r Record) HasStarted() bool { return r.Phase != "" }

const recordFile = "record.json"

// Records returns the record of every environment.
func (l Ledger) Records() ([]Record, error) {
	names, _ := fs.Glob(os.DirFS(l.Dir), "*/"+recordFile)
	var records []Record
	for _, name := range names {
		name = filepath.Join(l.Dir, name)
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		var record Record
		if json.Unmarshal(content, &record) != nil {
			return nil, fmt.Errorf("%s is damaged; the states are not affected, so move it away and run this again", name)
		}
		records = append(records, record)
	}
	return records, nil
}

var notInName = regexp.MustCompile(`[^\w.-]+`)

// folder is named for the old state's place, so that no two environments share one.
func (l Ledger) folder(record Record) string {
	const mostBytes = 100
	place := record.Old.Place
	readable := notInName.ReplaceAllString(place, "_")
	sum := sha256.Sum256([]byte(place))
	return filepath.Join(l.Dir, fmt.Sprintf("%s-%x", readable[:min(len(readable), mostBytes)], sum[:4]))
}

func (l Ledger) save(record Record) error {
	content, err := json.Marshal(record, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return writeWhole(filepath.Join(l.folder(record), recordFile), content)
}

func (l Ledger) backUp(record Record, f *state.File) error {
	if f.IsBlank() {
		return nil
	}
	side := "new"
	if f.Lineage == record.Old.Lineage {
		side = "old"
	}
	content, err := f.Encode()
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s-%s-%d.tfstate", side, notInName.ReplaceAllString(f.Lineage, "_"), f.Serial)
	return writeWhole(filepath.Join(l.folder(record), name), content)
}

// writeWhole leaves either the old content or the new, whenever the process dies. Only its owner can read the file.
func writeWhole(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name+".part", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
