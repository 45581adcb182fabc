package hcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Origins are the HCP Terraform or Terraform Enterprise addresses that may be
// given a token.
type Origins []string

// ParseOrigins checks that each address is https, or is on loopback.
func ParseOrigins(addresses []string) (Origins, error) {
	const problem = "%q must be an https:// address with no password; http:// is allowed only on loopback"
	var origins Origins
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || u.Hostname() == "" || u.User != nil || !isSecure(u) {
			return nil, fmt.Errorf(problem, u.Redacted())
		}
		origins = append(origins, origin(u))
	}
	return origins, nil
}

// Allows reports whether the address is on one of the origins.
func (o Origins) Allows(address string) bool {
	u, err := url.Parse(address)
	return err == nil && o.contains(u)
}

// ErrRedirect is in the error for a redirect that was not followed.
var ErrRedirect = errors.New("a redirect was refused")

// CheckRedirect is for an http.Client that downloads. It keeps the token from
// any other origin, where Go would pass it on to another port or a subdomain.
func (o Origins) CheckRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	next.Header.Del("Referer")
	if !o.contains(next.URL) {
		next.Header.Del("Authorization")
	}
	switch {
	case len(via) > maxRedirects:
		return fmt.Errorf("%w: there were too many redirects", ErrRedirect)
	case !isSecure(next.URL):
		return fmt.Errorf("%w: it leads to an address that is not https", ErrRedirect)
	}
	return nil
}

func (o Origins) contains(u *url.URL) bool {
	return u.User == nil && slices.Contains(o, origin(u))
}

func isSecure(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	onLoopback := ip.IsLoopback() || u.Hostname() == "localhost"
	return u.Scheme == "https" || (u.Scheme == "http" && onLoopback)
}

func origin(u *url.URL) string {
	port := u.Port()
	switch {
	case port != "":
	case u.Scheme == "https":
		port = "443"
	default:
		port = "80"
	}
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}
