package rewrite

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/split/graph"
)

// link is the way in which the new root gets the old one's outputs.
type link interface {
	// read returns the expressions that have an output.
	read(output string, isSensitive, mayBeNull bool) arrival
	// losesSets reports whether a set arrives as a list.
	losesSets() bool
	// write adds the blocks that read needs, and whatever else tells the new state from the old.
	write() error
}

// readState finds where the root keeps its states, and chooses the link to them.
func (w *writer) readState() error {
	w.backend = &backend{}
	w.stateFile = hcledit.Unique("cluster_state", func(stem string) bool {
		return slices.ContainsFunc(w.Root.Files, func(f *hcledit.File) bool { return path.Base(f.Name) == stem+".tf" })
	}) + ".tf"
	if w.root.Unit != nil {
		w.link = inputLink{w}
		return w.readVariableFiles()
	}
	if err := w.readBackend(); err != nil {
		return err
	}
	dataType := "terraform_remote_state"
	if w.State.Backend == "cloud" {
		dataType = "tfe_outputs"
	}
	name := hcledit.Unique("cluster", func(name string) bool { return w.Root.Node("data."+dataType+"."+name) != nil })
	w.link = &stateLink{writer: w, data: addr.Resource{Mode: addr.Data, Type: dataType, Name: name}}
	return w.readVariableFiles()
}

func (w *writer) writeLink() error {
	if err := w.link.write(); err != nil {
		return err
	}
	if len(w.markedLocals) > 0 {
		const comment = "# An output loses its sensitive mark on the way here, so the cluster's root says what had one."
		w.appendTo(half{w.Root, graph.New}, comment+"\nlocals {\n"+strings.Join(w.markedLocals, "\n\n")+"\n}", w.stateFile)
	}
	return nil
}

// stateLink reads the old root's state through a data source.
type stateLink struct {
	*writer
	data addr.Resource
	// nullable are the outputs that may be missing.
	nullable []string
}

func (l *stateLink) isCloud() bool { return l.State.Backend == "cloud" }

func (l *stateLink) losesSets() bool { return l.isCloud() }

func (l *stateLink) read(output string, isSensitive, mayBeNull bool) arrival {
	l.Reader = l.data.String()
	if !l.isCloud() {
		if mayBeNull {
			l.nullable = append(l.nullable, output)
		}
		return arrival{plain: l.Reader + ".outputs." + output}
	}
	orNull := func(value string) string {
		if mayBeNull {
			return "try(" + value + ", null)"
		}
		return value
	}
	if !isSensitive {
		return arrival{plain: orNull(l.Reader + ".nonsensitive_values." + output)}
	}
	value := l.Reader + ".values." + output
	return arrival{plain: orNull("nonsensitive(" + value + ")"), marked: orNull(value)}
}

func (l *stateLink) write() error {
	if err := l.writeBackend(); err != nil || l.Reader == "" {
		return err
	}
	config, err := l.readingByEnvironment()
	if err != nil {
		return err
	}
	root := half{l.Root, graph.New}
	l.appendTo(root, l.dataBlock(config), l.stateFile)
	if hostname := config["hostname"]; l.isCloud() && hostname != "" && !l.providersOf(root).used["tfe"] {
		l.appendTo(root, "provider \"tfe\" {\nhostname = "+hostname+"\n}", l.stateFile)
	}
	return nil
}

func (l *stateLink) dataBlock(config Settings) string {
	parts := []string{l.arguments(config)}
	if len(l.nullable) > 0 {
		defaults := Settings{}
		for _, name := range l.nullable {
			defaults[name] = "null"
		}
		parts = append(parts, "# A state has no entry for an output that is null.\ndefaults = "+defaults.object())
	}
	return fmt.Sprintf("# The outputs of the root that holds the cluster. Apply that root first.\ndata %q %q {\n%s\n}",
		l.data.Type, l.data.Name, strings.Join(parts, "\n\n"))
}

func (l *stateLink) arguments(config Settings) string {
	outside := ""
	switch {
	case l.State.Variable != "":
		outside = "var." + l.State.Variable
	case l.State.Table != "":
		outside = l.State.Table + "[var." + l.State.Selector + "]"
	}
	if l.isCloud() {
		organization := config["organization"]
		if organization == "" {
			organization = outside + ".organization"
		}
		return "organization = " + organization + "\nworkspace = " + config["workspace"]
	}
	lines := "backend = " + hcledit.Quote(l.State.Backend) + "\n"
	if l.State.Backend != "remote" {
		lines += "workspace = terraform.workspace\n"
	}
	switch {
	case outside == "":
		return lines + "\nconfig = " + config.object()
	case len(config) == 0:
		return lines + "config = " + outside
	}
	return lines + "\nconfig = merge(" + config.object() + ", " + outside + ")"
}
