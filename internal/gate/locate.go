package gate

import (
	"context"
	"sync"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
)

// locator gives the position of an address, or the zero position.
type locator func(address string) finding.Position

// locate gives each finding of a user's rule the position of its address.
func locate(results []finding.Result, positionOf locator) {
	for _, result := range results {
		for i, f := range result.Findings {
			if f.Address != "" && f.Position.File == "" {
				result.Findings[i].Position = positionOf(f.Address)
			}
		}
	}
}

// locatorOf reads the subject's source when it is first needed. A position only
// helps the reader, so source that cannot be read is no error here.
func locatorOf(ctx context.Context, subject Subject, in inspection) locator {
	root := sync.OnceValue(func() *model.Module { return readModule(ctx, subject, in.openTofu) })
	return func(address string) finding.Position {
		if in.facts != nil && in.facts.Connections[address] != nil {
			return in.facts.Connections[address].Position
		}
		return positionIn(root(), address)
	}
}

func readModule(ctx context.Context, subject Subject, openTofu bool) *model.Module {
	if subject.Source == nil {
		return nil
	}
	place, err := subject.Source()
	if err != nil {
		return nil
	}
	reading, err := place.Reader.Read(ctx, place.Dir, source.Options{OpenTofu: openTofu, Values: place.Values})
	if err != nil {
		return nil
	}
	return reading.Module
}

// positionIn stops at the call of a downloaded module, whose files are not in
// the repository, and at the last call on the way to a block that is gone.
func positionIn(module *model.Module, address string) finding.Position {
	var position finding.Position
	if module == nil {
		return position
	}
	target, _ := addr.ParseTarget(addr.ParseTraversal(address))
	for _, name := range target.Module.Calls() {
		call := module.Calls[name]
		if call == nil {
			return position
		}
		position = call.Position
		if !call.Local() || call.Module == nil {
			return position
		}
		module = call.Module
	}
	if resource := module.Resources[target.Resource]; resource != nil {
		return resource.Position
	}
	return position
}

// agreeing gives a position only if the roots that have the address agree on it.
func agreeing(locators []locator) locator {
	return func(address string) finding.Position {
		var agreed finding.Position
		for _, positionOf := range locators {
			switch position := positionOf(address); {
			case position.File == "":
			case agreed.File == "":
				agreed = position
			case agreed != position:
				return finding.Position{}
			}
		}
		return agreed
	}
}
