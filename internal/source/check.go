package source

import (
	"errors"
	"fmt"
)

// CheckHCL applies the limits on source to a file that another parser will read,
// and that deep nesting could crash. Its error never quotes the file.
func CheckHCL(content []byte) error {
	_, err := parse("", content)
	if inner, ok := errors.AsType[*Error](err); ok && inner.Position.Line > 0 {
		return fmt.Errorf("line %d: %s", inner.Position.Line, inner.Cause)
	}
	return err
}
