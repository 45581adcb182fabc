package imports

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/text"
)

// byVariables reaches a cluster that the catalogue has no lookup for.
var byVariables = catalog.Connection{
	Host:        "var.cluster_endpoint",
	Authority:   "var.cluster_ca_certificate",
	Credentials: map[string]string{"token": "var.cluster_token"},
	Advice: "Give the variables in `providers.tf` their values, " +
		"or replace the token with an `exec` command or a client certificate.",
}

const connectionVariables = `
variable "cluster_endpoint" {
  type = string
}

variable "cluster_ca_certificate" {
  type = string
}

variable "cluster_token" {
  type      = string
  sensitive = true
}
`

// providers returns the new root's providers.tf. Its connection comes from a lookup or
// from variables, so that no change to the cluster's state can make it unknown.
func (a *Adoption) providers(t *target) []byte {
	var required, blocks bytes.Buffer
	connection := catalog.BuiltinMigration().Connections[t.platform]
	cluster := a.instance(t.Cluster)
	if cluster != nil && cluster.Addr.Type == connection.Lookup {
		cloud := cluster.Addr.ImpliedProvider()
		required.WriteString(a.requirement(cloud).hcl(cloud))
		writeLookup(&blocks, connection, attributes{cluster})
		t.Advice = append(t.Advice, "Copy the configuration of the "+text.Span(cloud)+" provider from the old root. "+
			"If it assumes a role or uses a profile, give `exec` the same.")
	} else {
		connection = byVariables
		blocks.WriteString(connectionVariables)
	}
	if connection.Advice != "" {
		t.Advice = append(t.Advice, connection.Advice)
	}
	for _, name := range slices.Sorted(maps.Keys(t.connections)) {
		need, block := a.providerBlock(name, connection, t.connections[name].DefaultKubeconfig)
		required.WriteString(need.hcl(name))
		blocks.WriteString(block)
		if block == "" {
			t.Advice = append(t.Advice,
				"Configure the "+text.Span(name)+" provider yourself, from the same cluster and with no kubeconfig file.")
		}
	}
	return hclwrite.Format(fmt.Appendf(nil, "terraform {\nrequired_providers {\n%s}\n}\n%s", &required, &blocks))
}

// providerBlock returns no block for a provider that does not take the usual arguments.
func (a *Adoption) providerBlock(name string, c catalog.Connection, defaultKubeconfig bool) (requirement, string) {
	provider := a.catalog.Provider(name)
	need := a.requirement(name)
	takesHost := slices.Contains(provider.Arguments[catalog.Endpoint], "host")
	if provider.PerResource || len(provider.ActiveIf) > 0 || !takesHost {
		return need, ""
	}
	asObject := catalog.BuiltinMigration().ObjectSyntax[name].Has(catalog.Newest(need.Constraints...))
	if asObject && need.usesBlock {
		// Only the lock file held the old root to a version with blocks.
		asObject = false
		need.Constraints = append(need.Constraints, "< 3.0.0")
	}
	body := connectionBody(c, asObject, defaultKubeconfig)
	if provider.Within != "" {
		body = nest(provider.Within, body, asObject)
	}
	return need, fmt.Sprintf("\nprovider %q {\n%s}\n", name, body)
}

func (a *Adoption) instance(address string) *model.Instance {
	parsed, _ := addr.ParseInstance(address)
	for _, instance := range a.root.Plan.Resources[configOf(parsed)] {
		if instance.Addr == parsed && !instance.Deposed {
			return instance
		}
	}
	return nil
}

// writeLookup takes from a variable what the plan does not know or marks sensitive.
func writeLookup(out *bytes.Buffer, connection catalog.Connection, cluster attributes) {
	arguments := ""
	for _, name := range connection.Arguments {
		value := hcledit.Quote(cluster.text(name))
		if cluster.text(name) == "" || cluster.isSensitive(name) {
			value = "var.cluster_" + name
			fmt.Fprintf(out, "\nvariable \"cluster_%s\" {\ntype = string\n}\n", name)
		}
		arguments += name + " = " + value + "\n"
	}
	fmt.Fprintf(out, "\ndata %q \"this\" {\n%s}\n", connection.Lookup, arguments)
}

func connectionBody(c catalog.Connection, asObject, defaultKubeconfig bool) string {
	body := "host = " + c.Host + "\ncluster_ca_certificate = " + c.Authority + "\n"
	for _, name := range slices.Sorted(maps.Keys(c.Credentials)) {
		body += name + " = " + c.Credentials[name] + "\n"
	}
	if defaultKubeconfig {
		body += "load_config_file = false\n"
	}
	if c.Command == "" {
		return body
	}
	exec := "api_version = \"client.authentication.k8s.io/v1beta1\"\ncommand = " + hcledit.Quote(c.Command) + "\n"
	if c.Args != "" {
		exec += "args = " + c.Args + "\n"
	}
	return body + "\n" + nest("exec", exec, asObject)
}

// nest puts a body in a block, or in an object argument.
func nest(name, body string, asObject bool) string {
	if asObject {
		name += " ="
	}
	return name + " {\n" + body + "}\n"
}

// requirement is what the old root asks of one provider.
type requirement struct {
	model.Requirement
	// usesBlock is set when its connection is written as a block.
	usesBlock bool
}

func (a *Adoption) requirement(kind string) requirement {
	r := requirement{Requirement: model.Requirement{Source: addr.ProviderSource{Type: kind}}}
	for modules := []*model.Module{a.root.Module}; len(modules) > 0; modules = modules[1:] {
		module := modules[0]
		for _, name := range slices.Sorted(maps.Keys(module.Requires)) {
			if source := module.Source(name); source.Type == kind {
				r.Constraints = append(r.Constraints, module.Requires[name].Constraints...)
				r.Source.Namespace = cmp.Or(r.Source.Namespace, source.Namespace)
			}
		}
		for _, block := range module.Providers {
			if known := a.catalog.Provider(kind); known != nil && module.Source(block.Name).Type == kind {
				_, isBlock := block.Body[known.Within].(model.List)
				r.usesBlock = r.usesBlock || isBlock
			}
		}
		for _, name := range slices.Sorted(maps.Keys(module.Calls)) {
			modules = append(modules, module.Calls[name].Module)
		}
	}
	for source, locked := range a.root.Locked {
		if source.Type == kind {
			r.Constraints = []string{locked}
		}
	}
	slices.Sort(r.Constraints)
	r.Constraints = slices.Compact(r.Constraints)
	return r
}

func (r requirement) hcl(name string) string {
	body := "source = " + hcledit.Quote(cmp.Or(r.Source.Namespace, "hashicorp")+"/"+r.Source.Type) + "\n"
	if len(r.Constraints) > 0 {
		body += "version = " + hcledit.Quote(strings.Join(r.Constraints, ", ")) + "\n"
	}
	return nest(name, body, true)
}
