//go:build integration

package oracle

import (
	"fmt"
	"strings"
)

// value is an expression of a string, with one that must not be mistaken for it.
type value struct{ expr, decoy string }

// given returns an expression that has the text, as a literal or as a root variable of some kind.
func (m module) given(text string, decoy string) string {
	if m.unit != nil && m.IntN(4) > 0 {
		return m.fromUnit(text, decoy)
	}
	name := m.fresh()
	literal := quoted(text)
	reference := "var." + name
	declare := func(arguments string) { m.write("variable %q {\n%s\n}", name, arguments) }
	overridden := "default = " + quoted(decoy)
	kind := pick(m.program, "literal", "literal", "default", "sensitive", "tfvars", "auto tfvars", "JSON tfvars",
		"flag", "environment", "optional", "not nullable", "map", "overridden default", "var file", "workspace")
	m.step(kind)
	switch kind {
	case "default":
		declare("default = " + literal)
	case "sensitive":
		declare("sensitive = true\ndefault = " + literal)
	case "tfvars":
		declare(overridden)
		m.add("terraform.tfvars", "%s = %s", name, literal)
	case "auto tfvars":
		declare("type = string")
		m.add("terraform.tfvars", "%s = %s", name, quoted(decoy))
		m.add("z.auto.tfvars", "%s = %s", name, literal)
	case "JSON tfvars":
		declare(overridden)
		m.writeJSON(".auto.tfvars.json", map[string]any{name: text})
	case "flag", "environment":
		declare(pick(m.program, overridden, "type = string"))
		m.setOutside = true
		if kind == "flag" {
			m.flags[name] = text
		} else {
			m.environment[name] = text
		}
	case "var file":
		declare(pick(m.program, overridden, "type = string"))
		m.setOutside = true
		m.add(varFile, "%s = %s", name, literal)
		// Neither another environment nor a sample may count.
		m.add("env/dev/terraform.tfvars", "%s = %s", name, quoted(decoy))
		m.add("example.tfvars", "%s = %s", name, quoted(decoy))
	case "workspace":
		m.hiddenInPlan = true
		return "(" + strings.NewReplacer("V", literal, "D", quoted(decoy), "W", quoted(workspace)).Replace(pick(m.program,
			`terraform.workspace == W ? V : D`, `{ W = V, default = D }[terraform.workspace]`,
			`lookup({ default = D }, terraform.workspace, V)`, `startswith("${terraform.workspace}-eu", "def") ? D : V`)) + ")"
	case "optional":
		declare(fmt.Sprintf("type = object({ a = optional(string, %s), b = string })\ndefault = { b = %q }", literal, decoy))
		m.hiddenInPlan = true
		return reference + ".a"
	case "not nullable":
		declare("nullable = false\ndefault = " + literal)
		m.add("terraform.tfvars", "%s = null", name)
		m.hiddenInPlan = true
	case "map":
		declare(fmt.Sprintf("type = map(string)\ndefault = { a = %s, b = %q }", literal, decoy))
		return reference + `["a"]`
	case "overridden default":
		declare(overridden)
		m.add("override.tf", "variable %q { default = %s }", name, literal)
	default:
		return literal
	}
	return reference
}

// lookup returns the endpoint of a cluster that a data source looks up by name.
func (m module) lookup(name string) string {
	label := m.fresh()
	switch pick(m.program, "plain", "plain", "count", "for_each") {
	case "count":
		m.write("data \"aws_eks_cluster\" %q {\n  count = 1\n  name = %s\n}", label, name)
		return fmt.Sprintf(pick(m.program, "data.aws_eks_cluster.%s[0].endpoint", "one(data.aws_eks_cluster.%s[*].endpoint)"), label)
	case "for_each":
		m.write("data \"aws_eks_cluster\" %q {\n  for_each = { a = 1 }\n  name = %s\n}", label, name)
		return fmt.Sprintf(`data.aws_eks_cluster.%s["a"].endpoint`, label)
	}
	m.write("data \"aws_eks_cluster\" %q { name = %s }", label, name)
	return "data.aws_eks_cluster." + label + ".endpoint"
}

// host returns a value for a provider's host: elsewhere, empty, or this state's cluster.
func (m module) host() value {
	elsewhere := endpointOf("hub")
	kinds := []string{"elsewhere", "elsewhere", "hub lookup", "empty"}
	decoy := `""`
	if m.hasCluster {
		kinds = append(kinds, "own", "own", "own by name", "own by reference")
		decoy = pick(m.program, decoy, "aws_eks_cluster.own.endpoint")
	}
	kind := pick(m.program, kinds...)
	m.step(kind)
	switch kind {
	case "hub lookup":
		return value{m.lookup(m.travel(value{m.given("hub", ownCluster), quoted(ownCluster)}, 1)), decoy}
	case "own by name":
		return value{m.lookup(m.travel(value{m.given(ownCluster, "hub"), `"hub"`}, 1)), quoted(elsewhere)}
	case "own by reference":
		return value{m.lookup(m.travel(value{"aws_eks_cluster.own.name", `"hub"`}, 1)), quoted(elsewhere)}
	case "own":
		return value{pick(m.program, "", "resource.") + "aws_eks_cluster.own.endpoint", quoted(elsewhere)}
	case "empty":
		return value{m.given("", elsewhere), quoted(elsewhere)}
	}
	return value{m.given(elsewhere, ""), decoy}
}

// path returns a value for the path of a kubeconfig, which may be empty.
func (m module) path() value {
	if m.IntN(2) == 0 {
		m.step("no path")
		return value{m.given("", kubeconfigPath), quoted(kubeconfigPath)}
	}
	m.step("path")
	return value{m.given(pick(m.program, kubeconfigPath, "/etc/admin.conf"), ""), `""`}
}

// forms are expressions that have the value V, and mention the decoy D without taking it.
var forms = []string{
	`[D, V][1]`, `{ a = V, b = D }.a`, `{ a = D, "b c" = V }["b c"]`, `{ ("a") = V, b = D }[lower("A")]`,
	`true ? V : D`, `1 > 2 ? D : V`, `length([]) == 0 ? V : D`, `contains(["a"], "b") ? D : V`,
	`lookup({ a = V, b = D }, "a", D)`, `lookup({ b = D }, "a", V)`, `lookup(tomap({ a = V, b = D }), "a")`,
	`try({ b = D }.a, V)`, `try(V, D)`, `try([][0], V, D)`, `can({}.a) ? D : V`,
	`merge({ a = D }, { a = V }).a`, `merge({ a = V }, { b = D }).a`, `merge([{ a = D }, { a = V }]...).a`,
	`[for x in [{ k = "a", v = D }, { k = "b", v = V }] : x.v if x.k == "b"][0]`,
	`{ for k, x in { a = V, b = D } : "x${k}" => x }.xa`, `{ for x in [V] : "a" => x... }.a[0]`,
	`[for i, x in [D, V] : x if i > 0][0]`, `one([for k, x in { a = V, b = D } : x if k != "b"])`,
	`one([V])`, `element([D, V], 3)`, `element(concat([V], [D]), 0)`, `concat([D], [V])[1]`, `reverse([V, D])[1]`,
	`slice([D, V], 1, 2)[0]`, `values({ a = D, b = V })[1]`, `zipmap(["a", "b"], [V, D]).a`, `flatten([[V], []])[0]`,
	`coalescelist([], [V], [D])[0]`, `tolist([D, V])[1]`, `one(toset([V]))`, `distinct([V, V])[0]`, `sort([V])[0]`,
	`([{ a = V, b = D }][*].a)[0]`, `one([{ a = V, b = D }][*].a)`, `one({ a = V, b = D }[*].a)`,
	`jsondecode(jsonencode({ a = V, b = D })).a`, `yamldecode(yamlencode({ a = [D, V] })).a[1]`,
	`base64decode(base64encode(V))`, `trimspace(" ${V} ")`, `format("%s", V)`, `"${V}"`, `join("", [V, ""])`,
	`replace(V, "/zzz/", "")`, `lower(V)`, `tostring(V)`, `trimsuffix("${V}!", "!")`, `split("|", "${V}|x")[0]`,
	`nonsensitive(sensitive(V))`, `"%{ if false }${D}%{ else }${V}%{ endif }"`, `"%{ for x in [V] }${x}%{ endfor }"`,
	`try(coalesce("", V), "")`, `matchkeys([V], ["a"], ["a"])[0]`, `strrev(strrev(V))`, `setproduct([V], ["a"])[0][0]`,
	`chunklist([V, ""], 1)[0][0]`, `[D, V][index(["a", "b"], "b")]`,
}

// travel returns an expression with the same value, by way of so many hops at most.
func (m module) travel(v value, hops int) string {
	for range m.IntN(hops + 1) {
		v.expr = m.hop(v, hops-1)
	}
	return v.expr
}

func (m module) hop(v value, hops int) string {
	hidden := m.hiddenInPlan
	m.hiddenInPlan = true
	kind := pick(m.program, "form", "form", "form", "form", "form", "local", "module", "module", "other")
	if kind == "other" {
		kind = pick(m.program, "overridden local", "JSON local", "terraform_data", "data source", "switch", "template file")
	}
	name := m.fresh()
	m.step(kind)
	switch kind {
	case "local":
		return m.local(v.expr)
	case "overridden local":
		m.write("locals {\n  %s = %s\n}", name, v.decoy)
		m.add("override.tf", "locals {\n  %s = %s\n}", name, v.expr)
		return "local." + name
	case "JSON local":
		m.writeJSON(".tf.json", map[string]any{"locals": map[string]any{name: map[string]any{"a": []string{"${" + v.expr + "}"}}}})
		return "local." + name + ".a[0]"
	case "terraform_data":
		m.needsApply = true
		m.write("resource \"terraform_data\" %q { input = { a = %s, b = %s } }", name, v.expr, v.decoy)
		return "terraform_data." + name + ".output.a"
	case "data source":
		m.needsState = true
		m.hiddenInPlan = hidden
		m.write("data \"aws_ssm_parameter\" %q { name = %s }", name, v.expr)
		return "data.aws_ssm_parameter." + name + ".value"
	case "switch":
		m.write("variable %q { default = true }", name)
		return fmt.Sprintf("(var.%s ? %s : %s)", name, v.expr, v.decoy)
	case "template file":
		m.add(name+".tftpl", "${a}")
		return fmt.Sprintf(`chomp(templatefile("${path.module}/%s.tftpl", { a = %s }))`, name, v.expr)
	case "module":
		return m.throughModule(v, hops)
	}
	form := pick(m.program, forms...)
	m.step(form)
	return "(" + strings.NewReplacer("V", v.expr, "D", v.decoy).Replace(form) + ")"
}

// throughModule sends the value into a module, and takes it from an output.
func (m module) throughModule(v value, hops int) string {
	inner, call := m.child()
	input := "in = %s"
	inside := "var.in"
	switch pick(m.program, "plain", "typed", "object") {
	case "typed":
		inner.write(`variable "in" { type = string }`)
	case "object":
		inner.write(`variable "in" { type = object({ a = string, b = optional(string) }) }`)
		input = "in = { a = %s }"
		inside = "var.in.a"
	default:
		inner.write(`variable "in" {}`)
	}
	inner.write(`variable "decoy" {}`)
	inner.write("output \"out\" { value = %s }", inner.travel(value{inside, "var.decoy"}, max(hops, 0)))
	inner.write(`output "decoy" { value = var.decoy }`)

	repetition := ""
	given := v.expr
	taken := pick(m.program, "module.%s.out", `module.%s["out"]`, "[module.%s][0].out")
	switch pick(m.program, "once", "once", "count", "for_each") {
	case "count":
		repetition = "count = 2"
		given = fmt.Sprintf("[%s, %s][count.index]", v.decoy, v.expr)
		taken = pick(m.program, "module.%s[1].out", "element(module.%s[*].out, 1)", "module.%s[0 + 1].out")
	case "for_each":
		// A sensitive value may be inside for_each, but not all of it.
		repetition = `for_each = toset(["a", "b"])`
		given = fmt.Sprintf("{ a = %s, b = %s }[each.key]", v.expr, v.decoy)
		taken = pick(m.program, `module.%s["a"].out`, "values(module.%s)[0].out", `{ for k, x in module.%s : k => x.out }.a`)
	}
	m.step(taken)
	m.write("module %q {\n  source = \"./%s\"\n  %s\n  %s\n  decoy = %s\n}", call, call, repetition, fmt.Sprintf(input, given), v.decoy)
	return fmt.Sprintf(taken, call)
}
