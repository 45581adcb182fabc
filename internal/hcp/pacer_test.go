package hcp

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type answering func(*httptest.ResponseRecorder)

func (a answering) RoundTrip(*http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	a(w)
	return w.Result(), nil
}

// call runs on the fake clock, and returns how long the calls took.
func call(t *testing.T, p *pacer, url string, times int) (time.Duration, error) {
	started := time.Now()
	for range times {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		request.Header.Set("Authorization", "Bearer token")
		response, err := p.RoundTrip(request)
		if err != nil {
			return 0, err
		}
		_ = response.Body.Close()
	}
	return time.Since(started).Round(time.Second), nil
}

func TestOnlyCallsToTheAPIArePaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(answering(func(*httptest.ResponseRecorder) {}), "api.example")
		for url, want := range map[string]time.Duration{"https://api.example": 10 * time.Second, "https://blobs.example": 0} {
			if took, err := call(t, p, url, 300); err != nil || took != want {
				t.Error(url, took, err)
			}
		}
	})
}

func TestEndlessRefusalsEndTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(answering(func(w *httptest.ResponseRecorder) { w.WriteHeader(http.StatusTooManyRequests) }), "api.example")
		if _, err := call(t, p, "https://api.example", 1); err == nil || !strings.Contains(err.Error(), "429") {
			t.Error(err)
		}
	})
}
