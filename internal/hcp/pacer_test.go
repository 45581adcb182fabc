package hcp

import (
	"io"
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

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAWriteIsRepeatedWholeAfterARefusalAndNotAfterAFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		statuses := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusOK}
		var bodies []string
		p := newPacer(transportFunc(func(r *http.Request) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			bodies = append(bodies, string(body))
			return &http.Response{StatusCode: statuses[len(bodies)-1], Body: http.NoBody}, nil
		}), "api")
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://api/states", strings.NewReader("state"))
		response, err := p.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusBadGateway || strings.Join(bodies, ",") != "state,state" {
			t.Errorf("got status %d after %q", response.StatusCode, bodies)
		}
	})
}
