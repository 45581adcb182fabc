package custom

import (
	"encoding/json"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
)

// Snapshot is what Load read from disk, in a form that another process can be
// sent. With it, a server's workers run the policies that the server started with.
type Snapshot struct {
	Modules      map[string]ModuleSource
	Sets         map[string][]string
	Data         json.RawMessage
	Capabilities []byte
}

// ModuleSource is one Rego file. In a bundle each may have its own version.
type ModuleSource struct {
	Text    []byte
	Version ast.RegoVersion
}

// Frozen returns options that load these same policies, whatever has since
// become of their files.
func (p *Policies) Frozen() (Options, error) {
	data, err := json.Marshal(p.data)
	options := p.options
	options.Snapshot = &Snapshot{
		Modules: map[string]ModuleSource{}, Sets: p.sets, Data: data, Capabilities: p.capabilities,
	}
	for name, module := range p.modules {
		options.Snapshot.Modules[name] = ModuleSource{Text: p.texts[name], Version: module.RegoVersionSpan().Min()}
	}
	return options, err
}

func (s *Snapshot) parse() (*files, error) {
	all := newFiles()
	all.sets = s.Sets
	all.capabilities = s.Capabilities
	for name, source := range s.Modules {
		options := ast.ParserOptions{ProcessAnnotation: true, RegoVersion: source.Version}
		module, err := ast.ParseModuleWithOpts(name, string(source.Text), options)
		if err != nil {
			return nil, fmt.Errorf("load policies: %w", err)
		}
		all.add(name, module, source.Text)
	}
	return all, util.UnmarshalJSON(s.Data, &all.data)
}
