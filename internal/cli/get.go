package cli

import (
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/source/download"
)

// getFlag lets a command that checks source alone download modules.
type getFlag struct{ enabled bool }

func (f *getFlag) add(flags *pflag.FlagSet) {
	flags.BoolVar(&f.enabled, "get", false,
		"fetch the modules that a verdict hangs on, with your own terraform or tofu; only for code that you trust")
}

// apply gives the gate its downloads, and returns what cleans up after them.
func (f *getFlag) apply(g *gate.Gate) (cleanUp func(), err error) {
	if !f.enabled {
		return func() {}, nil
	}
	g.Downloads, err = download.Open()
	// A download that stays behind only takes up space.
	return func() { _ = g.Downloads.Close() }, err
}
