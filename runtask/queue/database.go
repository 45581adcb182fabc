package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// backend is what differs between SQLite and Postgres.
type backend interface {
	pool() *sql.DB
	driver() riverdriver.Driver[*sql.Tx]
	// secondsAgo is SQL for a time, in the form that River stores.
	secondsAgo(seconds int) string
	// skipLocked ends a SELECT whose rows are about to be changed. It locks them,
	// and leaves out those that another transaction has locked.
	skipLocked() string
	// verify reports an error if what the transaction commits would be lost.
	verify(*sql.Tx) error
	// repair makes the database usable, at the start or after it was lost.
	repair(context.Context) error
	close() error
}

// postgresKeyword matches the start of a setting in "host=db user=plangate password=...".
var postgresKeyword = regexp.MustCompile(
	`(?i)(^|[\s;])(host|hostaddr|server|port|dbname|database|user|password|service|sslmode)\s*=`)

func openBackend(ctx context.Context, location string, logger *slog.Logger) (backend, error) {
	var (
		b   backend
		err error
	)
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		b, err = openPostgres(ctx, location, logger)
	case postgresKeyword.MatchString(location):
		// As a file's name, it would put the password on the disk and in the log.
		err = errors.New("it looks like a Postgres keyword string; write it as a URL that starts with postgres://")
	case isURL || location == "":
		err = errors.New("it must be a file's path, or a URL that starts with postgres://")
	default:
		b, err = openSQLite(ctx, location, logger)
	}
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	return b, nil
}

// schema suits both databases. Times are in Unix milliseconds.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS plangate_run (
		id TEXT PRIMARY KEY,
		request BYTEA,
		verdict BYTEA,
		accepted_at BIGINT NOT NULL,
		finished_at BIGINT
	)`,
	`CREATE INDEX IF NOT EXISTS plangate_run_finished ON plangate_run (finished_at, accepted_at)`,
}

// addedColumns are those that a database of version 0.1 lacks.
var addedColumns = []string{"heartbeat_at", "heartbeat_until"}

// migrate brings River's tables and ours up to date.
func migrate(ctx context.Context, b backend, logger *slog.Logger) error {
	migrator, err := rivermigrate.New(b.driver(), &rivermigrate.Config{Logger: logger})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	for _, statement := range schema {
		if _, err := b.pool().ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	for _, column := range addedColumns {
		// SQLite has no ADD COLUMN IF NOT EXISTS.
		if _, err := b.pool().ExecContext(ctx, `SELECT `+column+` FROM plangate_run LIMIT 0`); err == nil {
			continue
		}
		statement := `ALTER TABLE plangate_run ADD COLUMN ` + column + ` BIGINT NOT NULL DEFAULT 0`
		if _, err := b.pool().ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
