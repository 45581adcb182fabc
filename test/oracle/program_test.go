//go:build integration

package oracle

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path"
	"strconv"
	"strings"
)

const (
	ownCluster     = "own"
	kubeconfigPath = "~/.kube/config"
	// Every program runs in this Terraform workspace, with this var file.
	workspace = "prod"
	varFile   = "env/prod/terraform.tfvars"
)

// program is a root module with many routes, each of which ends in a provider and one workload.
type program struct {
	*rand.Rand
	files map[string]string
	// flags and environment hold the variables that no file gives.
	flags, environment map[string]string
	hasCluster         bool
	routes             []*route
	names              int
	// unit is nil unless Terragrunt runs the program.
	unit *unit
}

// route is what the generator knows of one way from a value to a provider. It
// does not know the verdict: Terraform supplies that.
type route struct {
	// name is that of the workload's block, and of the object that it creates.
	name  string
	steps []string
	// text is all the code that was written for the route.
	text strings.Builder
	// What the contract lets the gate be unsure of.
	needsState    bool // A data source, a resource or the runner holds the value, so source alone lacks it.
	needsApply    bool // The first plan lacks it too.
	setOutside    bool // A flag or the environment sets a variable, which a check before the plan cannot see.
	inNoPlan      bool // An ephemeral variable holds the value.
	hiddenInPlan  bool // The plan omits an expression on the way.
	hiddenKeys    bool // The plan omits the keys of the provider's object, or its dynamic block.
	ambiguousPlan bool // The plan does not say which provider configuration is used.
}

// module is a folder of a program, while one route is being written.
type module struct {
	*program
	*route
	dir string
}

// generate makes a plain root module if the unit is nil.
func generate(seed uint64, routes int, u *unit) *program {
	p := &program{
		Rand:  rand.New(rand.NewPCG(seed, 0)),
		files: map[string]string{}, flags: map[string]string{}, environment: map[string]string{},
		hasCluster: seed%3 != 0,
		unit:       u,
	}
	p.files["main.tf"] = `terraform {
  required_providers {
    blocks = { source = "acme/helm" }
  }
}
`
	p.files[varFile] = ""
	if p.hasCluster {
		p.files["main.tf"] += fmt.Sprintf("resource \"aws_eks_cluster\" \"own\" { name = %q }\n", ownCluster)
	}
	for i := range routes {
		r := &route{name: "r" + strconv.Itoa(i)}
		p.routes = append(p.routes, r)
		module{p, r, "."}.wire(i)
	}
	if u != nil {
		u.write(p)
	}
	return p
}

func pick[T any](p *program, choices ...T) T { return choices[p.IntN(len(choices))] }

// fresh returns a name that nothing else in the program has.
func (p *program) fresh() string {
	p.names++
	return "n" + strconv.Itoa(p.names)
}

func (m module) step(name string) { m.steps = append(m.steps, name) }

// add appends to one of the module's files.
func (m module) add(file, format string, args ...any) {
	code := fmt.Sprintf(format, args...) + "\n"
	m.files[path.Join(m.dir, file)] += code
	m.text.WriteString(path.Join(m.dir, file) + ": " + code)
}

func (m module) write(format string, args ...any) { m.add("main.tf", format, args...) }

func (m module) writeJSON(suffix string, document map[string]any) {
	encoded, _ := json.Marshal(document)
	m.add(m.fresh()+suffix, "%s", encoded)
}

// child makes a folder for a new module, and returns it with the name of its call.
func (m module) child() (inner module, call string) {
	call = m.fresh()
	return module{m.program, m.route, path.Join(m.dir, call)}, call
}

func (m module) local(expr string) string {
	name := m.fresh()
	m.write("locals {\n  %s = %s\n}", name, expr)
	return "local." + name
}

func quoted(text string) string { return strconv.Quote(text) }
