package runtask

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"
)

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

// statuses answer every success with 200, since HCP Terraform refuses a 202.
var statuses = map[receipt]int{
	accepted:     http.StatusOK,
	repeated:     http.StatusOK,
	pinged:       http.StatusOK,
	badSignature: http.StatusUnauthorized,
	invalid:      http.StatusBadRequest,
	tooLarge:     http.StatusRequestEntityTooLarge,
	unavailable:  http.StatusServiceUnavailable,
}

func (s *Server) handleRun(c echo.Context) error {
	started := time.Now()
	result, err := s.receive(c.Request())
	s.metrics.requests.WithLabelValues(string(result)).Inc()
	if err == nil {
		s.metrics.ackSeconds.Observe(time.Since(started).Seconds())
		return c.NoContent(statuses[result])
	}
	s.Logger.Warn("request refused", "reason", result, "error", err)
	if result == unavailable {
		c.Response().Header().Set("Retry-After", "5")
		err = errors.New("the run cannot be stored now")
	}
	return c.String(statuses[result], err.Error()+"\n")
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
	return s.store(h.Context(), r)
}

func (s *Server) store(ctx context.Context, r request) (receipt, error) {
	sealed, err := seal(s.keys, r.id(), r)
	if err != nil {
		return invalid, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	added, err := s.queue.Add(ctx, r.id(), sealed)
	switch {
	case err != nil:
		return unavailable, err
	case added:
		return accepted, nil
	}
	return repeated, nil
}
