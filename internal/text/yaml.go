package text

import (
	"fmt"
	"strings"
)

const (
	quoteStar  = `quote a name that starts with *, as in "*-dev"`
	saveAsUTF8 = "save the file as UTF-8"
)

// usualCauses go by a part of the YAML library's message. Its own words describe its parser,
// and do not lead anyone to the quotes that a wildcard or a team's handle needs.
var usualCauses = []struct{ message, cause string }{
	{"did not find expected alphabetic or numeric character", quoteStar},
	{"unknown anchor", quoteStar},
	{"found character that cannot start any token", "indent with spaces, and quote a value that starts with @ or `"},
	{
		"mapping values are not allowed",
		"check the indentation, put a plain space after each key's colon, and quote a value that has a colon",
	},
	{"UTF-8", saveAsUTF8},
	{"control characters are not allowed", saveAsUTF8},
}

// ExplainYAML adds the usual cause to a syntax error of the YAML library, and returns any other error as it is.
func ExplainYAML(err error) error {
	for _, usual := range usualCauses {
		if err != nil && strings.Contains(err.Error(), usual.message) {
			return fmt.Errorf("%w; %s", err, usual.cause)
		}
	}
	return err
}
