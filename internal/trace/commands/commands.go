// Package commands finds the provisioners, actions and resources that use or
// rewrite the runner's default kubeconfig.
package commands

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/trace/inventory"
)

// Command is something that touches the default kubeconfig.
type Command struct {
	Address  string           `json:"address"`
	Position finding.Position `json:"position"`
	Kind     Kind             `json:"kind"`
	Use
}

// Kind says what runs a command.
type Kind string

// The kinds.
const (
	Provisioner Kind = "provisioner"
	Action      Kind = "action"
	// File is a resource that writes the file itself.
	File Kind = "file"
)

// Use is what one command does with the default kubeconfig.
type Use struct {
	// Tool is the catalogue's name for what it runs.
	Tool     string `json:"tool"`
	Rewrites bool   `json:"rewrites"`
}

var fileWrite = Use{Tool: "a write to ~/.kube/config", Rewrites: true}

// Find returns the commands in a stable order.
func Find(held *inventory.Inventory, known *catalog.Catalog) []Command {
	found := []Command{}
	add := func(o eval.Object, kind Kind, uses ...Use) {
		for _, use := range uses {
			found = append(found, Command{Address: o.Address().String(), Position: o.Position(), Kind: kind, Use: use})
		}
	}
	for _, o := range held.Commands {
		if o.Addr.Mode == addr.Action {
			add(o, Action, ofAction(o, known)...)
			continue
		}
		for _, provisioner := range o.Config().Commands {
			add(o, Provisioner, ofProvisioner(o.Env(), provisioner, known)...)
		}
	}
	for _, o := range held.Files {
		if slices.ContainsFunc(o.Sketches(known.Files[o.Addr.Type].Path), known.Kubeconfig.Default.Match) {
			add(o, File, fileWrite)
		}
	}
	slices.SortFunc(found, func(a, b Command) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Tool, b.Tool))
	})
	return slices.Compact(found)
}

func ofProvisioner(env eval.Env, body model.Object, known *catalog.Catalog) []Use {
	shell := newShell(known)
	variable := addr.Path{"environment", kubeconfigVariable}
	isOwn := func(origin eval.Origin) bool {
		path, isText := eval.Text(origin.Value)
		return !origin.Value.IsNull() && (!isText || shell.isOwnKubeconfig(path))
	}
	shell.ownKubeconfig = slices.ContainsFunc(env.Origins(body, variable), isOwn)

	script := env.Sketch(body["command"])
	// The interpreter may be the client itself, as in interpreter = ["kubectl", "apply", "-f"].
	interpreter := eval.Texts(env.Select(body, addr.Path{"interpreter"})...)
	if len(interpreter) > 0 && shell.isClient(interpreter[0]) {
		script = strings.Join(interpreter, " ") + " " + script
	}
	shell.runScript(script)
	return shell.uses
}

func ofAction(o eval.Object, known *catalog.Catalog) []Use {
	var words []string
	for _, argument := range known.Actions[o.Addr.Type] {
		words = append(words, o.Sketches(argument)...)
	}
	shell := newShell(known)
	shell.runCommand(words)
	return shell.uses
}
