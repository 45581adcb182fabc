package runtask

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/hcp"
)

const callbackTimeout = 10 * time.Second

// callError says why a call failed, without its URL.
type callError struct {
	cause  string
	status int
	// final is set when trying again cannot help.
	final bool
	// wait is how long the server asked us to wait.
	wait time.Duration
}

func (e *callError) Error() string { return e.cause }

// Is makes errors.Is find ErrRefused. The API answers 404 to a token that may not
// see something.
func (e *callError) Is(target error) bool {
	refusals := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}
	return target == ErrRefused && e.final && slices.Contains(refusals, e.status)
}

func asCallError(err error) *callError {
	if known, ok := errors.AsType[*callError](err); ok {
		return known
	}
	return &callError{cause: hcp.WithoutURL(err).Error(), final: errors.Is(err, hcp.ErrRedirect)}
}

// statusError treats a refusal by the blob store as retryable, since its links
// expire after a minute and the next try gets a new one.
func statusError(response *http.Response) *callError {
	status := response.StatusCode
	fromBlobStore := response.Request != nil && response.Request.Response != nil
	retryable := fromBlobStore || status < 300 || status >= 500 ||
		status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	e := &callError{
		cause:  fmt.Sprintf("the server answered %d %s", status, http.StatusText(status)),
		status: status,
		final:  !retryable,
	}
	if status >= http.StatusTooManyRequests {
		e.wait = hcp.RetryAfter(response.Header)
	}
	return e
}

// api calls HCP Terraform.
type api struct {
	downloads *http.Client
	callbacks *tfe.Client
}

func newAPI(transport http.RoundTripper, origins hcp.Origins) (*api, error) {
	callbacks, err := tfe.NewClient(&tfe.Config{
		// Each callback has its own URL and token, so these two are never used.
		Address:    "https://unused.invalid",
		Token:      "unused",
		HTTPClient: &http.Client{Transport: callbackTransport{transport}},
	})
	downloads := &http.Client{Transport: transport, CheckRedirect: origins.CheckRedirect}
	return &api{downloads: downloads, callbacks: callbacks}, err
}

// callbackTransport lets go-tfe see only successes. It would take a redirect for
// one, retry a 429 in its own time, and end the process on an odd reset header.
type callbackTransport struct{ http.RoundTripper }

func (t callbackTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodPatch {
		// This is the ping that NewClient sends.
		return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody, Request: r}, nil
	}
	response, err := t.RoundTripper.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	// Reading the answer lets the connection be used again.
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	_ = response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, statusError(response)
	}
	response.Body = http.NoBody
	return response, nil
}

func (a *api) callback(ctx context.Context, r *request, options tfe.TaskResultCallbackRequestOptions) *callError {
	ctx, cancel := context.WithTimeout(ctx, callbackTimeout)
	defer cancel()
	if err := a.callbacks.RunTasksIntegration.Callback(ctx, r.CallbackURL, r.Token, options); err != nil {
		return asCallError(err)
	}
	return nil
}

// transfer is a response body that fails when nothing arrives for a while.
type transfer struct {
	body        io.ReadCloser
	idle        *time.Timer
	idleTimeout time.Duration
	cancel      context.CancelCauseFunc
	// size is -1 if the server did not say.
	size int64
	// broken is why a read failed.
	broken *callError
}

// open streams a download, which go-tfe would read whole and without a limit.
func (a *api) open(ctx context.Context, url, token string, idleTimeout time.Duration) (*transfer, *callError) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &transfer{body: http.NoBody, idleTimeout: idleTimeout, cancel: cancel}
	t.idle = time.AfterFunc(idleTimeout, func() { cancel(fmt.Errorf("nothing arrived for %s", idleTimeout)) })
	defer t.idle.Stop()
	if err := a.get(ctx, url, token, t); err != nil {
		t.close()
		return nil, asCallError(err)
	}
	return t, nil
}

func (a *api) get(ctx context.Context, url, token string, into *transfer) error {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	get.Header.Set("Authorization", "Bearer "+token)
	get.Header.Set("User-Agent", "plangate")
	response, err := a.downloads.Do(get) //nolint:bodyclose // The transfer closes it.
	if err != nil {
		return err
	}
	into.body = response.Body
	into.size = response.ContentLength
	if response.StatusCode != http.StatusOK {
		return statusError(response)
	}
	return nil
}

func (t *transfer) Read(p []byte) (int, error) {
	t.idle.Reset(t.idleTimeout)
	n, err := t.body.Read(p)
	t.idle.Stop()
	if err != nil && err != io.EOF {
		t.broken = &callError{cause: "the transfer broke off: " + asCallError(err).cause}
		return n, t.broken
	}
	return n, err
}

func (t *transfer) close() {
	_ = t.body.Close()
	t.cancel(nil)
}
