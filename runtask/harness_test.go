package runtask

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/runtask/fakehcp"
)

const testKey = "secret"

type safeBuffer struct {
	lock sync.Mutex
	bytes.Buffer
}

func (b *safeBuffer) Write(p []byte) (int, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.Buffer.Write(p)
}

func (b *safeBuffer) String() string {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.Buffer.String()
}

// echoPlan passes a run, with the start of its plan as the message.
func echoPlan(_ context.Context, run Run) (Verdict, error) {
	plan, err := run.Plan()
	if err != nil {
		return Verdict{}, err
	}
	content, err := io.ReadAll(plan)
	return Verdict{Passed: true, Message: string(content[:min(len(content), 20)])}, err
}

type harness struct {
	*testing.T
	hcp    *fakehcp.Server
	config Config
	timing timing
	log    safeBuffer
	server *Server
	url    string
	stop   func()
}

// newHarness checks, when the test ends, that the protocol was kept and that
// nothing secret was logged.
func newHarness(t *testing.T, check Checker) *harness {
	t.Parallel()
	h := &harness{T: t, hcp: fakehcp.New(), stop: func() {}}
	origins, err := hcp.ParseOrigins([]string{h.hcp.URL})
	h.must(err)
	h.config = Config{
		Keys: []string{testKey}, Origins: origins, Database: filepath.Join(t.TempDir(), "a b?.db"), MaxQueue: 100, Drain: 5 * time.Second,
		DownloadBytes: 48 << 20, Version: "9.9", Unchecked: func(_ Details, cause error) Verdict { return Failure(cause) },
		Transport: &http.Transport{}, Check: check, Logger: slog.New(slog.NewJSONHandler(&h.log, nil)),
	}
	h.timing = timing{backoff: 8 * time.Millisecond, idleTimeout: time.Minute, heartbeat: time.Minute, retryFor: time.Minute, deliverFor: time.Minute}
	t.Cleanup(func() {
		h.stop()
		h.hcp.Close()
		if breaches := h.hcp.Breaches(); len(breaches) > 0 {
			t.Errorf("breaches of the protocol: %q", breaches)
		}
		h.lacks("the log", h.log.String(), "run-token-", fakehcp.BlobSecret)
	})
	return h
}

func (h *harness) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) lacks(what, text string, secrets ...string) {
	h.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			h.Errorf("%s shows %s", what, secret)
		}
	}
}

func (h *harness) start() *harness {
	h.config.Registry = prometheus.NewRegistry()
	server, err := New(h.Context(), h.config)
	h.must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	h.must(err)
	h.server, h.url, server.timing = server, "http://"+listener.Addr().String(), h.timing
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(ctx, listener) }()
	h.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			h.Error(err)
		}
	})
	return h
}

func (h *harness) post(key string, body []byte, want int) {
	h.Helper()
	status, err := fakehcp.Post(h.Context(), h.url+"/runtask", key, body)
	if h.must(err); status != want {
		h.Fatalf("status %d, want %d", status, want)
	}
}

func (h *harness) send(spec fakehcp.Spec) *fakehcp.Run {
	h.Helper()
	run := h.hcp.NewRun(spec)
	h.post(testKey, run.Payload(), http.StatusOK)
	return run
}

func (h *harness) expect(run *fakehcp.Run, status, message string) fakehcp.Result {
	h.Helper()
	ctx, cancel := context.WithTimeout(h.Context(), time.Minute)
	defer cancel()
	result, err := run.Wait(ctx)
	if err != nil || result.Status != status || !strings.Contains(result.Message, message) {
		h.Fatalf("got %s %q (%v), want %s %q\n%s", result.Status, result.Message, err, status, message, h.log.String())
	}
	h.lacks("the callback", result.Message, run.Token, fakehcp.BlobSecret)
	return result
}

func (h *harness) get(path string) (int, string) {
	response, err := http.Get(h.url + path)
	h.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	h.must(err)
	return response.StatusCode, string(body)
}

func (h *harness) until(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("never: %s\n%s", what, h.log.String())
		}
	}
}

func (h *harness) untilMetric(line string) {
	h.Helper()
	h.until(line, func() bool {
		_, metrics := h.get("/metrics")
		return strings.Contains(metrics, line+"\n")
	})
}

// first answers the first calls of a kind with the handler.
func first(times int, call fakehcp.Call, answer http.HandlerFunc) func(fakehcp.Call, int, http.ResponseWriter, *http.Request) bool {
	return func(this fakehcp.Call, n int, w http.ResponseWriter, r *http.Request) bool {
		if this == call && n <= times {
			answer(w, r)
		}
		return this == call && n <= times
	}
}

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(code)
	}
}

func reset(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func cutOff(length string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", length)
		_, _ = w.Write([]byte("half"))
		_ = http.NewResponseController(w).Flush()
		reset(w, r)
	}
}

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}
