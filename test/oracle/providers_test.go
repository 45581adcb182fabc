//go:build integration

package oracle

import (
	"fmt"
	"strings"
)

// connection is the arguments of one provider configuration. An empty one is left out.
type connection struct{ host, path string }

// provider is one of the stand-ins, under the local name that the root gives it.
type provider struct{ name, source, resource string }

var (
	kubernetes = provider{"kubernetes", "hashicorp/kubernetes", "kubernetes_namespace"}
	helm       = provider{"helm", "hashicorp/helm", "helm_release"}
	helmBlocks = provider{"blocks", "acme/helm", "helm_release"}
)

// connection varies either the host or the kubeconfig's path.
func (m module) connection() connection {
	const hops = 3
	switch pick(m.program, "host", "host", "host", "host", "path", "path", "path", "rare") {
	case "host":
		return connection{host: m.travel(m.host(), hops)}
	case "path":
		return connection{host: quoted(endpointOf("hub")), path: m.travel(m.path(), hops)}
	}
	name := m.fresh()
	kind := pick(m.program, "null", "absent", "ephemeral host", "ephemeral path")
	m.step(kind)
	switch kind {
	case "null":
		return connection{host: pick(m.program, "null", quoted(endpointOf("hub"))), path: "null"}
	case "absent":
		return connection{}
	}
	m.inNoPlan = true
	m.setOutside = true
	m.write("variable %q {\n  type = string\n  default = null\n  ephemeral = true\n}", name)
	if kind == "ephemeral host" {
		m.flags[name] = endpointOf("hub")
		return connection{host: "var." + name}
	}
	m.flags[name] = kubeconfigPath
	return connection{host: quoted(endpointOf("hub")), path: "var." + name}
}

// members returns the arguments as NAME = VALUE.
func (m module) members(c connection) []string {
	members := []string{`token = "t"`}
	if c.host != "" {
		members = append(members, "host = "+c.host)
	}
	if c.path == "null" || (c.path != "" && m.IntN(4) > 0) {
		return append(members, "config_path = "+c.path)
	}
	if c.path != "" {
		members = append(members, "config_paths = ["+c.path+"]")
	}
	return members
}

// object returns an expression of an object with the members.
func (m module) object(members []string) string {
	written := "{ " + strings.Join(members, ", ") + " }"
	form := pick(m.program, "%s", "%s", "local", `merge({ token = "u" }, %s)`, `merge(%s, { token = "u" })`,
		"{ for k, x in %s : k => x if x != null }", "[%s][0]", "jsondecode(jsonencode(%s))", "try({}.a, %s)")
	m.step("object " + form)
	if form == "local" {
		return m.local(written)
	}
	return fmt.Sprintf(form, written)
}

// configure writes a provider block. The alias may be empty.
func (m module) configure(p provider, alias string, c connection) {
	members := m.members(c)
	body := strings.Join(members, "\n")
	switch {
	case p == helm:
		m.hiddenKeys = true
		body = "kubernetes = " + m.object(members)
	case p == helmBlocks && m.IntN(2) == 0:
		body = "kubernetes {\n" + body + "\n}"
	case p == helmBlocks:
		m.hiddenKeys = true
		body = m.dynamicBlock(members)
	}
	header := ""
	if alias != "" {
		header = "alias = " + quoted(alias)
	}
	syntax := pick(m.program, "native", "native", "native", "override", "JSON")
	m.step(p.source + " " + syntax)
	switch {
	case syntax == "override" && p == kubernetes && c.host != "":
		m.write("provider %q {\n%s\nhost = \"https://overridden.example\"\n}", p.name, header)
		m.add("override.tf", "provider %q {\n%s\n%s\n}", p.name, header, body)
	case syntax == "JSON" && p == kubernetes:
		m.hiddenInPlan = true
		arguments := map[string]string{}
		if alias != "" {
			arguments["alias"] = alias
		}
		for _, member := range members {
			name, expr, _ := strings.Cut(member, " = ")
			arguments[name] = "${" + expr + "}"
		}
		m.writeJSON(".tf.json", map[string]any{"provider": map[string]any{p.name: []any{arguments}}})
	default:
		m.write("provider %q {\n%s\n%s\n}", p.name, header, body)
	}
}

func (m module) dynamicBlock(members []string) string {
	m.step("dynamic block")
	var content []string
	for _, member := range members {
		name, _, _ := strings.Cut(member, " = ")
		content = append(content, name+" = it.value."+name)
	}
	unused := "dynamic \"kubernetes\" {\nfor_each = []\ncontent { config_path = \"/unused\" }\n}\n"
	return fmt.Sprintf("%sdynamic \"kubernetes\" {\nfor_each = %s\niterator = it\ncontent {\n%s\n}\n}",
		pick(m.program, "", unused),
		fmt.Sprintf(pick(m.program, "[{ %s }]", "{ a = { %s } }"), strings.Join(members, ", ")),
		strings.Join(content, "\n"))
}

// workload writes the route's resource. It may repeat, or have no instance at all.
func (m module) workload(p provider, choice string) {
	repetition := pick(m.program, "", "", "", "", "", "count = 2", `for_each = toset(["a"])`, "count = length([])")
	if choice != "" {
		choice = "provider = " + choice
	}
	m.write("resource %q %q {\n%s\n%s\nname = %q\n}", p.resource, m.name, repetition, choice, m.name)
}

func (m module) require(name, source, more string) {
	m.write("terraform {\n  required_providers {\n    %s = {\n source = %q\n%s\n}\n  }\n}", name, source, more)
}

func (m module) call(call, arguments string) {
	m.write("module %q {\n  source = \"./%s\"\n%s\n}", call, call, arguments)
}

// wire writes a route's provider configuration, and a workload that may or may not inherit it.
func (m module) wire(index int) {
	// The first routes configure the root's default providers, which later ones may fall back on.
	defaults := []provider{kubernetes, helm, helmBlocks}
	if index < len(defaults) {
		p := defaults[index]
		m.step("default")
		m.configure(p, "", m.connection())
		m.workload(p, p.name)
		return
	}
	p := pick(m.program, kubernetes, kubernetes, kubernetes, helm, helm, helmBlocks)
	wiring := pick(m.program, "alias", "alias", "alias", "alias", "passed", "passed as alias", "passed twice", "renamed",
		"own block", "proxy block", "other source", "inherited", "for_each")
	m.step(wiring)
	switch wiring {
	case "own block":
		m.inChild(p)
	case "other source", "inherited":
		m.unpassed(wiring)
	case "for_each":
		m.repeated()
	default:
		m.configure(p, m.name, m.connection())
		m.pass(p, wiring, p.name+"."+m.name)
	}
}

// pass hands a configuration to the workload, directly or through providers maps.
func (m module) pass(p provider, wiring, configuration string) {
	if wiring == "alias" {
		m.workload(p, configuration)
		return
	}
	inner, call := m.child()
	name := p.name
	repetition := pick(m.program, "", "", "count = 1", `for_each = { a = 1 }`)
	switch wiring {
	case "passed as alias":
		name += ".inner"
		inner.require(p.name, p.source, "configuration_aliases = ["+name+"]")
		inner.workload(p, name)
	case "renamed":
		name = "other"
		inner.require(name, p.source, "")
		inner.workload(p, name)
	case "passed twice":
		inner.require(p.name, p.source, "")
		innermost, innerCall := inner.child()
		innermost.require(p.name, p.source, "")
		innermost.workload(p, p.name)
		inner.call(innerCall, pick(m.program, "", fmt.Sprintf("providers = { %s = %[1]s }", p.name)))
	case "proxy block":
		m.ambiguousPlan = true
		repetition = ""
		inner.require(p.name, p.source, "")
		inner.write("provider %q {}", p.name)
		inner.workload(p, p.name)
	default:
		inner.require(p.name, p.source, "")
		inner.workload(p, p.name)
	}
	m.call(call, fmt.Sprintf("%s\nproviders = { %s = %s }", repetition, name, configuration))
}

// inChild puts the provider block in a child module, whose own child inherits it.
func (m module) inChild(p provider) {
	c := m.connection()
	inner, call := m.child()
	var inputs []string
	for _, argument := range []struct {
		name string
		expr *string
	}{{"host", &c.host}, {"path", &c.path}} {
		if *argument.expr == "" || *argument.expr == "null" {
			continue
		}
		inner.write("variable %q { ephemeral = %t }", argument.name, m.inNoPlan)
		inputs = append(inputs, argument.name+" = "+*argument.expr)
		*argument.expr = "var." + argument.name
	}
	inner.require(p.name, p.source, "")
	inner.configure(p, "", c)
	innermost, innerCall := inner.child()
	innermost.require(p.name, p.source, "")
	innermost.workload(p, p.name)
	inner.call(innerCall, "")
	m.call(call, strings.Join(inputs, "\n"))
}

// unpassed leaves a child's workload to the root's default provider, or to none.
func (m module) unpassed(wiring string) {
	// The route shares the first one's provider, and so what is unsure about that.
	first := m.routes[0]
	m.needsState, m.needsApply, m.setOutside = first.needsState, first.needsApply, first.setOutside
	m.inNoPlan, m.hiddenInPlan = first.inNoPlan, first.hiddenInPlan
	inner, call := m.child()
	arguments := ""
	switch {
	case wiring == "other source":
		inner.require("kubernetes", pick(m.program, "acme/kubernetes", "mirror.example.test/hashicorp/kubernetes"), "")
	case m.IntN(3) == 0:
		m.ambiguousPlan = true
		inner.write(`provider "kubernetes" {}`)
	case m.IntN(2) == 0:
		// A providers map that does not name it.
		inner.require("helm", helm.source, "")
		arguments = "providers = { helm = helm }"
	}
	inner.workload(kubernetes, "")
	m.call(call, arguments)
}

// repeated writes a provider with for_each, in a file that only OpenTofu reads.
func (m module) repeated() {
	m.hiddenInPlan = true
	key := pick(m.program, "a", "b")
	m.add("only.tofu", `provider "kubernetes" {
  alias       = %[1]q
  for_each    = { a = { host = %[2]q, path = null }, b = { host = %[3]q, path = %[4]s } }
  host        = each.value.host
  config_path = each.value.path
}
resource "kubernetes_namespace" %[1]q {
  provider = kubernetes.%[1]s[%[5]q]
  name     = %[1]q
}`, m.name, endpointOf("hub"), pick(m.program, "", endpointOf("edge")), pick(m.program, "null", quoted(kubeconfigPath)), key)
}
