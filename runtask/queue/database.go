package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // Registers the driver.
)

// schema suits both databases. Times are in Unix milliseconds.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS plangate_run (
		id TEXT PRIMARY KEY,
		request BYTEA,
		verdict BYTEA,
		crashes_alone INTEGER NOT NULL DEFAULT 0,
		accepted_at BIGINT NOT NULL,
		finished_at BIGINT
	)`,
	`CREATE INDEX IF NOT EXISTS plangate_run_finished ON plangate_run (finished_at, accepted_at)`,
}

// database is an open, migrated database.
type database struct {
	*sql.DB
	driver riverdriver.Driver[*sql.Tx]
	// lock is held on SQLite, which serves one process.
	lock *flock.Flock
}

func openDatabase(ctx context.Context, location string, logger *slog.Logger) (*database, error) {
	d := &database{}
	var err error
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		err = d.openPostgres(ctx, location, logger)
	case isURL || location == "":
		err = errors.New("it must be a file's path, or a URL that starts with postgres://")
	default:
		err = d.openSQLite(ctx, location, logger)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), d.close())
	}
	return d, nil
}

func (d *database) openSQLite(ctx context.Context, path string, logger *slog.Logger) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	d.lock = flock.New(path + ".lock")
	waiting, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := d.lock.TryLockContext(waiting, 50*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process is using %s; several replicas need Postgres", path)
	} else if err != nil {
		return err
	}
	// SQLite would create the file readable by all.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	_ = file.Close()

	pragmas := url.Values{"_txlock": {"immediate"}, "_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)", "secure_delete(ON)"}}
	if d.DB, err = sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+pragmas.Encode()); err != nil {
		return err
	}
	d.SetMaxOpenConns(1)
	d.driver = riversqlite.New(d.DB)
	if err := d.migrate(ctx, logger); err != nil {
		return err
	}
	// The lock shows that nothing is running. River's rescuer would wait minutes.
	_, err = d.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'`)
	return err
}

func (d *database) openPostgres(ctx context.Context, location string, logger *slog.Logger) error {
	const connections, migrationLock = 10, 0x706c616e67617465
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The parser's message can quote the password.
		return errors.New("the Postgres URL is not valid")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	d.DB = stdlib.OpenDB(*config)
	d.SetMaxOpenConns(connections)
	d.SetMaxIdleConns(connections)
	d.driver = riverdatabasesql.New(d.DB)

	// Replicas that start together migrate in turn.
	turn, err := d.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer turn.Rollback() //nolint:errcheck // It only releases the lock.
	if _, err := turn.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock)); err != nil {
		return err
	}
	return d.migrate(ctx, logger)
}

func (d *database) migrate(ctx context.Context, logger *slog.Logger) error {
	migrator, err := rivermigrate.New(d.driver, &rivermigrate.Config{Logger: logger})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	for i := 0; i < len(schema) && err == nil; i++ {
		_, err = d.ExecContext(ctx, schema[i])
	}
	return err
}

func (d *database) close() (err error) {
	if d.DB != nil {
		err = d.Close()
	}
	if d.lock != nil {
		err = errors.Join(err, d.lock.Close())
	}
	return err
}
