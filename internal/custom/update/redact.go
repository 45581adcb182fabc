package update

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

var (
	userInfo = regexp.MustCompile(`://([^/\s]+)@`)
	query    = regexp.MustCompile(`\?\w[\w.-]*=[^\s'"]*[^\s'":]`)
)

// shortestToken keeps a user name such as git from being blanked inside words.
const shortestToken = 8

// redact removes the user, password and query from every address in the
// message. git also prints a token on its own, when it asks for a password.
func redact(message, source string) string {
	message = userInfo.ReplaceAllString(message, "://")
	message = query.ReplaceAllStringFunc(message, func(found string) string {
		if harmlessQuery.MatchString(found) {
			return found
		}
		return "?…"
	})
	if parts := userInfo.FindStringSubmatch(source); parts != nil {
		for secret := range strings.SplitSeq(parts[1], ":") {
			if len(secret) >= shortestToken {
				decoded, _ := url.PathUnescape(secret)
				message = strings.NewReplacer(secret, "…", cmp.Or(decoded, secret), "…").Replace(message)
			}
		}
	}
	return message
}

var harmlessQuery = regexp.MustCompile(`^\?((ref|depth|archive)=[\w./-]+&?)+,?$`)
