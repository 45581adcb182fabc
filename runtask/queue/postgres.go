package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

// postgres serves any number of replicas.
type postgres struct {
	db     *sql.DB
	logger *slog.Logger
}

func openPostgres(ctx context.Context, location string, logger *slog.Logger) (*postgres, error) {
	const connections = 10
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The parser's message can quote the password.
		return nil, errors.New("the Postgres URL is not valid")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	p := &postgres{db: stdlib.OpenDB(*config), logger: logger}
	p.db.SetMaxOpenConns(connections)
	p.db.SetMaxIdleConns(connections)
	if err := p.repair(ctx); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *postgres) pool() *sql.DB { return p.db }

func (p *postgres) driver() riverdriver.Driver[*sql.Tx] { return riverdatabasesql.New(p.db) }

func (*postgres) secondsAgo(seconds int) string {
	return fmt.Sprintf(`now() - interval '%d seconds'`, seconds)
}

func (*postgres) skipLocked() string { return ` FOR UPDATE SKIP LOCKED` }

func (*postgres) verify(*sql.Tx) error { return nil }

// repair takes a lock, so that replicas migrate in turn.
func (p *postgres) repair(ctx context.Context) error {
	const migrationLock int64 = 0x706c616e67617465
	turn, err := p.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer turn.Rollback() //nolint:errcheck // It only releases the lock.
	if _, err := turn.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
		return err
	}
	return migrate(ctx, p, p.logger)
}

func (p *postgres) close() error { return p.db.Close() }
