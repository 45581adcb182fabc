package hcp

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/time/rate"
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
	const (
		mostFaults   = 3
		mostRefusals = 30
		firstWait    = 250 * time.Millisecond
	)
	var faults, refusals int
	// A write that met a fault may have happened all the same, so only a read is repeated.
	isRead := r.Method == http.MethodGet
	body, err := takeBody(r)
	if err != nil {
		return nil, err
	}
	for {
		response, err := p.send(withBody(r, body))
		wait := firstWait << faults
		isRefusal := err == nil && response.StatusCode == http.StatusTooManyRequests
		isFault := err != nil || response.StatusCode >= http.StatusInternalServerError
		switch {
		case isRefusal:
			refusals++
			wait = max(wait, RetryAfter(response.Header))
		case isFault && isRead && faults < mostFaults:
			faults++
		default:
			return response, err
		}
		if err == nil {
			_ = response.Body.Close()
		}
		if refusals == mostRefusals {
			return nil, errors.New("the API kept answering 429 Too Many Requests")
		}
		select {
		case <-time.After(wait):
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
}

func takeBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	defer r.Body.Close()
	return io.ReadAll(r.Body)
}

// withBody returns a request that can be sent once more.
func withBody(r *http.Request, body []byte) *http.Request {
	again := r.Clone(r.Context())
	again.Body = nil
	if len(body) > 0 {
		again.Body = io.NopCloser(bytes.NewReader(body))
	}
	return again
}

// send makes one call, in its turn, and learns the limit from the answer.
func (p *pacer) send(r *http.Request) (*http.Response, error) {
	// Downloads from the blob store carry no token, and do not count.
	if r.URL.Host == p.host && r.Header.Get("Authorization") != "" {
		if err := p.limiter.Wait(r.Context()); err != nil {
			return nil, err
		}
	}
	response, err := p.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if limit := HeaderNumber(response.Header, "X-RateLimit-Limit"); limit >= 1 {
		p.limiter.SetLimit(rate.Limit(limit))
	}
	response.Header.Del("X-RateLimit-Limit")
	return response, nil
}
