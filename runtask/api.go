package runtask

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/plangate/plangate/internal/hcp"
)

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

// asCallError drops the URL, which is itself a secret in a download's redirect.
func asCallError(err error) *callError {
	if known, ok := errors.AsType[*callError](err); ok {
		return known
	}
	return &callError{cause: hcp.WithoutURL(err).Error(), final: errors.Is(err, hcp.ErrRedirect)}
}

// statusError treats a refusal by the blob store as passing, since its links
// expire after a minute and the next try gets a new one.
func statusError(response *http.Response) *callError {
	status, redirected := response.StatusCode, response.Request != nil && response.Request.Response != nil
	e := &callError{status: status, cause: fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))}
	e.final = !redirected && status >= 300 && status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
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
	// Each callback has its own URL and token, so these two are never used.
	client, err := tfe.NewClient(&tfe.Config{Address: "https://unused.invalid", Token: "unused", HTTPClient: &http.Client{Transport: callbackTransport{transport}}})
	return &api{downloads: &http.Client{Transport: transport, CheckRedirect: origins.CheckRedirect}, callbacks: client}, err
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
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := a.callbacks.RunTasksIntegration.Callback(ctx, r.CallbackURL, r.Token, options); err != nil {
		return asCallError(err)
	}
	return nil
}

// download is a body that fails when it stalls.
type download struct {
	ctx     context.Context
	body    io.ReadCloser
	stall   *time.Timer
	patient time.Duration
	cancel  context.CancelCauseFunc
	// size is -1 if the server did not say.
	size int64
	// err is why the transfer broke.
	err *callError
}

// open streams a download, which go-tfe would hold in memory.
func (a *api) open(ctx context.Context, address, token string, patience time.Duration) (*download, *callError) {
	d := &download{patient: patience}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	d.stall = time.AfterFunc(patience, func() { d.cancel(fmt.Errorf("nothing arrived for %s", patience)) })
	get, err := http.NewRequestWithContext(d.ctx, http.MethodGet, address, nil)
	if err == nil {
		get.Header.Set("Authorization", "Bearer "+token)
		get.Header.Set("User-Agent", "plangate")
		var response *http.Response
		if response, err = a.downloads.Do(get); err == nil { //nolint:bodyclose // The download's close does.
			if d.body, d.size = response.Body, response.ContentLength; response.StatusCode == http.StatusOK {
				d.stall.Stop()
				return d, nil
			}
			err = statusError(response)
		}
	}
	d.close()
	return nil, asCallError(err)
}

func (d *download) Read(p []byte) (int, error) {
	d.stall.Reset(d.patient)
	n, err := d.body.Read(p)
	d.stall.Stop()
	if err != nil && err != io.EOF {
		d.err = &callError{cause: "the transfer broke off: " + asCallError(err).cause}
		return n, d.err
	}
	return n, err
}

func (d *download) close() {
	if d.stall.Stop(); d.body != nil {
		_ = d.body.Close()
	}
	d.cancel(nil)
}
