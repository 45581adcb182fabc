package settings

import (
	"crypto/sha256"
	"fmt"
)

// Content returns the text that the settings were parsed from.
func (s *Settings) Content() []byte { return s.content }

// Digest identifies the settings in a log. For a UTF-8 file without a byte order
// mark it is what sha256sum prints. It is empty without a file.
func (s *Settings) Digest() string { return s.digest }

func (s *Settings) setContent(content []byte) {
	s.content = content
	s.digest = fmt.Sprintf("sha256:%x", sha256.Sum256(content))
}
