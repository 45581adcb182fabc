package audit

import (
	"errors"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/plangate/plangate/internal/hcp"
)

const (
	// documentedRate is HCP Terraform's limit, in calls a second.
	documentedRate = 30
	callLimit      = 5 * time.Minute
)

// pacer keeps calls to the API at its rate limit, and repeats those that meet a
// passing fault. go-tfe's own limiter uses only two thirds of the limit, and its
// handling of a 429 can end the process, so it is shown neither.
type pacer struct {
	next    http.RoundTripper
	host    string
	limiter *rate.Limiter
}

func newPacer(next http.RoundTripper, host string) *pacer {
	return &pacer{next, host, rate.NewLimiter(documentedRate, 1)}
}

func (p *pacer) RoundTrip(r *http.Request) (*http.Response, error) {
	const mostFaults, mostRefusals = 3, 30
	for faults, refusals := 0, 0; ; {
		// Downloads from the blob store carry no token, and do not count.
		if r.URL.Host == p.host && r.Header.Get("Authorization") != "" {
			if err := p.limiter.Wait(r.Context()); err != nil {
				return nil, err
			}
		}
		response, err := p.next.RoundTrip(r)
		wait := 250 * time.Millisecond << faults
		if err == nil {
			if limit := hcp.HeaderNumber(response.Header, "X-RateLimit-Limit"); limit >= 1 {
				p.limiter.SetLimit(rate.Limit(limit))
			}
			response.Header.Del("X-RateLimit-Limit")
		}
		switch {
		case err == nil && response.StatusCode == http.StatusTooManyRequests:
			if refusals++; refusals == mostRefusals {
				return nil, errors.Join(errors.New("the API kept answering 429 Too Many Requests"), response.Body.Close())
			}
			wait = max(wait, hcp.RetryAfter(response.Header))
		case err == nil && response.StatusCode < http.StatusInternalServerError, faults == mostFaults:
			return response, err
		default:
			faults++
		}
		if err == nil {
			_ = response.Body.Close()
		}
		select {
		case <-time.After(wait):
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
}
