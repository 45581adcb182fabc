package queue

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // Registers the driver.
)

// sqlite serves one process, through one connection.
type sqlite struct {
	db     *sql.DB
	path   string
	lock   *flock.Flock
	logger *slog.Logger
	// opened identifies the file that the connection has open.
	opened atomic.Pointer[fs.FileInfo]
}

var errFileGone = errors.New("the SQLite file was deleted or replaced")

func openSQLite(ctx context.Context, path string, logger *slog.Logger) (*sqlite, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)", "secure_delete(ON)"},
	}
	escaped := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	db, err := sql.Open("sqlite", "file:"+escaped+"?"+options.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &sqlite{db: db, path: path, lock: flock.New(path + ".lock"), logger: logger}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *sqlite) start(ctx context.Context) error {
	if err := s.takeLock(ctx); err != nil {
		return err
	}
	info, err := createPrivate(s.path)
	if err != nil {
		return err
	}
	s.opened.Store(&info)
	if err := migrate(ctx, s, s.logger); err != nil {
		return err
	}
	// The lock shows that nothing is running, so no lease needs to expire first.
	_, err = s.db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'`)
	if err != nil {
		return err
	}
	_, err = s.db.ExecContext(ctx, `UPDATE plangate_run SET heartbeat_until = 0 WHERE finished_at IS NULL`)
	return err
}

func (s *sqlite) takeLock(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_, err := s.lock.TryLockContext(ctx, 50*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process is using %s; several replicas need Postgres", s.path)
	}
	return err
}

// createPrivate creates a missing file, which SQLite would make readable by all.
func createPrivate(path string) (fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

func (s *sqlite) pool() *sql.DB { return s.db }

func (s *sqlite) driver() riverdriver.Driver[*sql.Tx] { return riversqlite.New(s.db) }

func (*sqlite) secondsAgo(seconds int) string {
	return fmt.Sprintf(`datetime('now', 'subsec', '-%d seconds')`, seconds)
}

func (*sqlite) skipLocked() string { return "" }

// verify is needed because SQLite goes on writing to a deleted file without an
// error. The transaction keeps the connection open, and so the WAL in place.
func (s *sqlite) verify(*sql.Tx) error {
	info, err := os.Stat(s.path)
	if err != nil || !os.SameFile(info, *s.opened.Load()) {
		return errFileGone
	}
	if _, err := os.Stat(s.path + "-wal"); err != nil {
		return errFileGone
	}
	return nil
}

func (s *sqlite) repair(ctx context.Context) error {
	if errors.Is(verify(ctx, s), errFileGone) {
		if err := s.restore(ctx); err != nil {
			return err
		}
	}
	return migrate(ctx, s, s.logger)
}

// restore writes a deleted file out again from the connection that still has it
// open, so that its runs are kept.
func (s *sqlite) restore(ctx context.Context) error {
	// The lock's file may have been deleted too.
	if err := errors.Join(s.lock.Unlock(), s.takeLock(ctx)); err != nil {
		return err
	}
	connection, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer connection.Close()

	copied := s.path + ".restored"
	if err := os.RemoveAll(copied); err != nil {
		return err
	}
	info, err := createPrivate(copied)
	if err != nil {
		return err
	}
	if _, err := connection.ExecContext(ctx, `VACUUM INTO $1`, copied); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(s.path+"-wal"), os.RemoveAll(s.path+"-shm")); err != nil {
		return err
	}
	if err := os.Rename(copied, s.path); err != nil {
		return err
	}
	s.opened.Store(&info)
	// This error makes the pool drop the connection, and open the new file.
	_ = connection.Raw(func(any) error { return driver.ErrBadConn })
	return nil
}

func (s *sqlite) close() error { return errors.Join(s.db.Close(), s.lock.Close()) }
