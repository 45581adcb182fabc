package runtask

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/semaphore"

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
	// Drain is how long a shutdown waits for the runs in progress.
	Drain time.Duration
	// TLS is nil for plain HTTP.
	TLS       *tls.Config
	Transport http.RoundTripper
	Check     Checker
	Logger    *slog.Logger
	Registry  *prometheus.Registry
}

// Server is the run task.
type Server struct {
	Config
	keys    keyring
	queue   *queue.Queue
	api     *api
	metrics metrics
	timing  timing
	// company is shared by ordinary checks, and taken whole by a suspect one.
	company *semaphore.Weighted
	// seats bound the memory of the small lane's checks.
	seats *semaphore.Weighted
}

// New opens the database. Serve closes it.
func New(ctx context.Context, config Config) (*Server, error) {
	s := &Server{
		Config: config, timing: defaultTiming,
		company: semaphore.NewWeighted(everyWorker), seats: semaphore.NewWeighted(int64(min(2*runtime.GOMAXPROCS(0), 8))),
	}
	var err error
	if s.keys, err = newKeyring(config.Keys); err != nil {
		return nil, err
	}
	if s.api, err = newAPI(config.Transport, config.Origins); err != nil {
		return nil, err
	}
	quiet := slog.New(warningsOnly{config.Logger.Handler()})
	if s.queue, err = queue.Open(ctx, queue.Options{Database: config.Database, Limit: config.MaxQueue, Work: s.work, Logger: quiet}); err != nil {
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
		Handler: s.routes(), ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	if s.TLS != nil {
		listener = tls.NewListener(listener, s.TLS)
	}
	err := s.queue.Start()
	if err == nil {
		failed := make(chan error, 1)
		go func() { failed <- server.Serve(listener) }()
		s.Logger.Info("listening", "address", listener.Addr().String())
		select {
		case err = <-failed:
		case <-ctx.Done():
		}
	}
	s.Logger.Info("draining")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Drain)
	defer cancel()
	// A request that outlasts the drain gets no acknowledgement, and is sent again.
	_ = server.Shutdown(draining)
	return errors.Join(err, s.queue.Close(draining))
}

func (s *Server) routes() http.Handler {
	e := echo.New()
	e.POST("/runtask", s.handleRun)
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", func(c echo.Context) error {
		ctx, cancel := context.WithTimeout(c.Request().Context(), 3*time.Second)
		defer cancel()
		if err := s.queue.Ready(ctx); err != nil {
			s.Logger.Warn("not ready", "error", err)
			return c.String(http.StatusServiceUnavailable, "the database is not available\n")
		}
		return c.String(http.StatusOK, "ok\n")
	})
	e.GET("/metrics", echo.WrapHandler(promhttp.HandlerFor(s.Registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})))
	return e
}

// receipt is what became of a request.
type receipt string

const (
	accepted     receipt = "accepted"
	repeated     receipt = "repeated"
	pinged       receipt = "ping"
	badSignature receipt = "bad_signature"
	invalid      receipt = "invalid"
	tooLarge     receipt = "too_large"
	unavailable  receipt = "unavailable"
)

var (
	receipts = []receipt{accepted, repeated, pinged, badSignature, invalid, tooLarge, unavailable}
	refusals = map[receipt]int{
		badSignature: http.StatusUnauthorized, invalid: http.StatusBadRequest,
		tooLarge: http.StatusRequestEntityTooLarge, unavailable: http.StatusServiceUnavailable,
	}
)

func (s *Server) handleRun(c echo.Context) error {
	started := time.Now()
	result, err := s.receive(c.Request())
	s.metrics.requests.WithLabelValues(string(result)).Inc()
	if err == nil {
		s.metrics.ackSeconds.Observe(time.Since(started).Seconds())
		// HCP Terraform refuses any other success, 202 included.
		return c.NoContent(http.StatusOK)
	}
	s.Logger.Warn("request refused", "reason", result, "error", err)
	if result == unavailable {
		c.Response().Header().Set("Retry-After", "5")
		err = errors.New("the run cannot be stored now")
	}
	return c.String(refusals[result], err.Error()+"\n")
}

func (s *Server) receive(h *http.Request) (receipt, error) {
	const maxRequest = 1 << 20
	body, err := io.ReadAll(io.LimitReader(h.Body, maxRequest+1))
	switch {
	case err != nil:
		return invalid, errors.New("the request did not arrive whole")
	case len(body) > maxRequest:
		return tooLarge, errors.New("the request is larger than the limit of 1 MiB")
	case !s.keys.verifies(body, h.Header.Get("X-TFC-Task-Signature")):
		return badSignature, errors.New("X-TFC-Task-Signature does not match the HMAC key")
	}
	var r request
	err = json.Unmarshal(body, &r, jsontext.AllowInvalidUTF8(true))
	switch {
	case r.isPing():
		return pinged, nil
	case err != nil:
		return invalid, errors.New("the body is not a run task request")
	}
	if err := r.validate(s.Origins); err != nil {
		return invalid, err
	}
	sealed, err := seal(s.keys, r.id(), r)
	if err != nil {
		return invalid, err
	}
	ctx, cancel := context.WithTimeout(h.Context(), 10*time.Second)
	defer cancel()
	switch added, err := s.queue.Add(ctx, r.id(), sealed); {
	case err != nil:
		return unavailable, err
	case added:
		return accepted, nil
	}
	return repeated, nil
}
