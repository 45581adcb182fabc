package runtask

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/runtask/queue"
)

// Config is what a server needs.
type Config struct {
	// Keys are the HMAC keys, the current one first.
	Keys    []string
	Origins hcp.Origins
	// Database is a SQLite file's path or a Postgres URL.
	Database string
	// MaxQueue is how many runs may wait before requests get 503.
	MaxQueue int
	// DownloadBytes is the memory that all downloads share.
	DownloadBytes int64
	// Drain is how long a shutdown waits for the runs in progress.
	Drain time.Duration
	// TLS is nil for plain HTTP.
	TLS       *tls.Config
	Transport http.RoundTripper

	Check Checker
	// Unchecked gives the verdict on a run that could not be checked.
	Unchecked func(run Details, cause error) Verdict

	// Version goes into each decision record.
	Version  string
	Logger   *slog.Logger
	Registry *prometheus.Registry
}

// Server is the run task.
type Server struct {
	Config
	keys    keyring
	queue   *queue.Queue
	api     *api
	budget  budget
	metrics metrics
	timing  timing
}

// New opens the database. Serve closes it.
func New(ctx context.Context, config Config) (*Server, error) {
	keys, err := newKeyring(config.Keys)
	if err != nil {
		return nil, err
	}
	if keys.hasShortKey() {
		config.Logger.Warn("an HMAC key is short enough to be guessed; make one with `openssl rand -hex 32`",
			"least_characters", leastKeyLength)
	}
	api, err := newAPI(config.Transport, config.Origins)
	if err != nil {
		return nil, err
	}
	s := &Server{Config: config, keys: keys, api: api, budget: newBudget(config.DownloadBytes), timing: defaultTiming}
	s.queue, err = queue.Open(ctx, queue.Options{
		Database: config.Database,
		Limit:    config.MaxQueue,
		Work:     s.work,
		Logger:   slog.New(warningsOnly{config.Logger.Handler()}),
	})
	if err != nil {
		return nil, err
	}
	s.metrics = newMetrics(config.Registry, s.queue)
	return s, nil
}

// warningsOnly hides River's routine messages.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Serve answers requests and works on runs until the context ends, and then drains.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.routes(),
		ErrorLog:          slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       15 * time.Second,
		WriteTimeout:      30 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	err := s.run(ctx, server, listener)
	s.Logger.Info("draining")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Drain)
	defer cancel()
	// A request that outlasts the drain gets no acknowledgement, and is sent again.
	_ = server.Shutdown(draining)
	return errors.Join(err, s.queue.Close(draining))
}

func (s *Server) run(ctx context.Context, server *http.Server, listener net.Listener) error {
	if err := s.queue.Start(); err != nil {
		return err
	}
	var heartbeats sync.WaitGroup
	defer heartbeats.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	heartbeats.Go(func() { s.sendHeartbeats(ctx) })

	if s.TLS != nil {
		listener = tls.NewListener(listener, s.TLS)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	s.Logger.Info("listening", "address", listener.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (s *Server) routes() http.Handler {
	metrics := promhttp.HandlerFor(s.Registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	e := echo.New()
	e.POST("/runtask", s.handleRun)
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", s.handleReady)
	e.GET("/metrics", echo.WrapHandler(metrics))
	return e
}

func (s *Server) handleReady(c echo.Context) error {
	ctx, cancel := context.WithTimeout(c.Request().Context(), 3*time.Second)
	defer cancel()
	if err := s.queue.Ready(ctx); err != nil {
		s.Logger.Warn("not ready", "error", err)
		return c.String(http.StatusServiceUnavailable, "the database is not available\n")
	}
	return c.String(http.StatusOK, "ok\n")
}
