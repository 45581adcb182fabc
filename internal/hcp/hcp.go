// Package hcp is the HTTP handling that every caller of HCP Terraform or
// Terraform Enterprise needs: where a token may go, which CAs to trust, how long
// to wait when refused, and how to keep a download's secret URL out of errors.
package hcp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// NewTransport returns a transport that honours the proxy variables. It trusts
// the CAs in the PEM file, if one is named, beside the system's.
func NewTransport(caFile string) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     time.Minute,
		MaxIdleConnsPerHost: 64,
		ReadBufferSize:      32 << 10,
	}
	if caFile == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !pool.AppendCertsFromPEM(pem) {
		return nil, errors.New("the CA file holds no PEM certificate")
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
	return transport, nil
}

// RetryAfter returns how long a response asks the caller to wait, a minute at
// most. It is zero if the response does not say.
func RetryAfter(header http.Header) time.Duration {
	const maxSeconds = 60
	seconds := max(HeaderNumber(header, "Retry-After"), HeaderNumber(header, "X-RateLimit-Reset"))
	return time.Duration(min(seconds, maxSeconds) * float64(time.Second))
}

// HeaderNumber returns zero for a header that is absent or is no positive number.
func HeaderNumber(header http.Header, name string) float64 {
	number, err := strconv.ParseFloat(header.Get(name), 64)
	if err == nil && number > 0 {
		return number
	}
	return 0
}

// WithoutURL drops the URL from an HTTP client's error, because the link that a
// download is redirected to is itself a secret.
func WithoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	// net/http quotes a Location that it cannot parse, in an error with no type.
	if strings.Contains(err.Error(), "Location header") {
		return errors.New("a redirect is not a valid address")
	}
	return err
}
