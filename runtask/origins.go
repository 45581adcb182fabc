package runtask

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Origins are the HCP Terraform or Terraform Enterprise addresses that may be
// given a run's token.
type Origins []string

// ParseOrigins checks that each address is https, or is on loopback.
func ParseOrigins(addresses []string) (Origins, error) {
	var origins Origins
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || u.Hostname() == "" || u.User != nil || !isSecure(u) {
			return nil, fmt.Errorf("%q must be an https:// address with no password; http:// is allowed only on loopback", u.Redacted())
		}
		origins = append(origins, origin(u))
	}
	return origins, nil
}

func isSecure(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"https": "443", "http": "80"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

func (o Origins) has(u *url.URL) bool { return u.User == nil && slices.Contains(o, origin(u)) }

func (o Origins) hasText(address string) bool {
	u, err := url.Parse(address)
	return err == nil && o.has(u)
}
