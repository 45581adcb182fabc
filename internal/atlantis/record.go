package atlantis

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// RecordsVariable names another folder for the records, which several servers may share.
const RecordsVariable = "PLANGATE_RECORDS"

// Plan is a saved plan in a pull request's checkout.
type Plan struct {
	// File is what Terraform applies.
	File string
	// shown is where Atlantis puts its JSON. That names the repository, the pull request and the project.
	shown string
	// input is the JSON that a check was given. It is empty for standard input.
	input string
}

// ErrUnchecked means that no record is about this very plan.
var ErrUnchecked = errors.New("plangate has no record that it checked this plan")

// Digest identifies the plan that is about to be checked. It refuses JSON that is
// older than the plan, since an earlier run or the pull request itself left that there.
func (p Plan) Digest() (string, error) {
	plan, err := os.Stat(p.File)
	if err != nil {
		return "", err
	}
	// Folders on different file systems may have different clocks.
	isBeside := filepath.Dir(p.File) == filepath.Dir(p.shown)
	if input, err := os.Stat(p.input); err == nil && isBeside && input.ModTime().Before(plan.ModTime()) {
		return "", fmt.Errorf("%s is older than the plan; the workflow needs a 'show' step before the check",
			filepath.Base(p.input))
	}
	return p.digest()
}

// digest goes by content, since an external plan store gives the file back with a new time.
func (p Plan) digest() (string, error) {
	file, err := os.Open(p.File)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("sha256:%x\n", hash.Sum(nil)), err
}

// Record notes that the plan with this digest was checked, whatever the verdict.
// Atlantis holds the verdict, and lets an owner approve it.
func (p Plan) Record(digest string) error {
	record := p.record()
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return err
	}
	return os.WriteFile(record, []byte(digest), 0o600)
}

// Verify returns nil only if the plan that is there now was checked.
func (p Plan) Verify() error {
	digest, err := p.digest()
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: the workflow left no plan at $PLANFILE", ErrUnchecked)
	}
	if err != nil {
		return err
	}
	recorded, err := os.ReadFile(p.record())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if string(recorded) != digest {
		return ErrUnchecked
	}
	return nil
}

// record is a file of this project's own, so that a plan that passed under one
// workspace's waivers cannot be applied as another's.
func (p Plan) record() string {
	return filepath.Join(p.records(), fmt.Sprintf("%x.checked", sha256.Sum256([]byte(p.shown))))
}

// records is beside the checkouts, where it lasts as long as the plans do, and no pull request can commit a file.
func (p Plan) records() string {
	if dir := os.Getenv(RecordsVariable); dir != "" {
		return dir
	}
	dataDir, _, found := strings.Cut(p.shown, checkouts)
	if !found {
		home, _ := os.UserHomeDir()
		dataDir = filepath.Join(home, ".atlantis")
	}
	return filepath.Join(dataDir, "plangate")
}

// Prune deletes the records that are too old for their pull request to be applied as it is.
func (p Plan) Prune(now time.Time) {
	const kept = 90 * 24 * time.Hour
	entries, _ := os.ReadDir(p.records())
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == ".checked" && now.Sub(info.ModTime()) > kept {
			_ = os.Remove(filepath.Join(p.records(), entry.Name()))
		}
	}
}
