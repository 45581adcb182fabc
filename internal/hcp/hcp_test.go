package hcp_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/hcp"
)

func TestAnOriginIsHTTPSOrOnLoopback(t *testing.T) {
	for address, valid := range map[string]bool{
		"https://tfe.example":      true,
		"http://127.0.0.1:1":       true,
		"http://[::1]":             true,
		"http://localhost:8":       true,
		"http://tfe.example":       false,
		"tfe.example":              false,
		"https://u:p@tfe.example":  false,
		"http://localhost.example": false,
		"%":                        false,
		"https://":                 false,
	} {
		if _, err := hcp.ParseOrigins([]string{address}); (err == nil) != valid {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestOnlyTheSameSchemeHostAndPortAreAllowed(t *testing.T) {
	origins, _ := hcp.ParseOrigins([]string{"https://TFE.example/"})
	for address, allowed := range map[string]bool{
		"https://tfe.example:443/api":  true,
		"http://tfe.example/api":       false,
		"https://tfe.example:8443/":    false,
		"https://tfe.example.invalid/": false,
	} {
		if origins.Allows(address) != allowed {
			t.Errorf("%s: want %v", address, allowed)
		}
	}
	downgrade, _ := http.NewRequest(http.MethodGet, "http://blobs.example/x", nil)
	if err := origins.CheckRedirect(downgrade, nil); !errors.Is(err, hcp.ErrRedirect) {
		t.Errorf("a redirect to plain HTTP: %v", err)
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		retryAfter, reset string
		want              time.Duration
	}{
		{"", "", 0},
		{"2", "0.5", 2 * time.Second},
		{"soon", "0.5", 500 * time.Millisecond},
		{"-1", "NaN", 0},
		{"Inf", "", time.Minute},
	} {
		header := http.Header{"Retry-After": {c.retryAfter}, "X-Ratelimit-Reset": {c.reset}}
		if got := hcp.RetryAfter(header); got != c.want {
			t.Errorf("%v: got %s", header, got)
		}
	}
}
