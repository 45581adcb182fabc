//go:build integration

package oracle

import (
	"fmt"
	"strings"
	"testing"
)

// TestVerdictsAgreeWithTerragrunt makes each program a unit, whose values also come through
// Terragrunt's own files, and has Terragrunt run it.
func TestVerdictsAgreeWithTerragrunt(t *testing.T) {
	recorded, attach := startStandIns(t)
	counts := tally{}
	for i := range uint64(max(*programs/2, 1)) {
		p := generate(*firstSeed+i, *routes, &unit{})
		t.Run(fmt.Sprint("seed ", *firstSeed+i), func(t *testing.T) {
			r := layOut(t, p, pick(p, "terraform", "tofu"), attach)
			other := r
			other.dir += "/" + dependencyDir
			other.run("apply", "-auto-approve")
			r.run("get")
			firstPlan := r.plan()
			r.run("apply", "tfplan")
			truth := recorded.take()
			r.compare(truth, firstPlan, r.plan(), counts)
		})
	}
	counts.report(t)
}

const dependencyDir = "other-unit"

// unit holds the parts of Terragrunt's files, each as a list of lines.
type unit struct {
	own, included, read unitFile
	// flags and environment go into extra_arguments, and generated into a generate block.
	flags, environment, generated []string
}

type unitFile struct{ blocks, locals, inputs []string }

func (f unitFile) String() string {
	return fmt.Sprintf("%s\nlocals {\n%s\n}\ninputs = {\n%s\n}\n",
		strings.Join(f.blocks, "\n"), strings.Join(f.locals, "\n"), strings.Join(f.inputs, "\n"))
}

// write adds Terragrunt's files to the program.
func (u *unit) write(p *program) {
	u.own.blocks = append(u.own.blocks, fmt.Sprintf(`include "shared" {
  path           = "included.hcl"
  expose         = true
  merge_strategy = %q
}
dependency "other" { config_path = %q }
terraform {
  extra_arguments "variables" {
    commands  = ["plan"]
    arguments = [%s]
  }
  extra_arguments "environment" {
    commands = ["plan", "apply"]
    env_vars = {
%s
    }
  }
}
generate "locals" {
  path      = "generated.tf"
  if_exists = "overwrite"
  contents  = <<CODE
locals {
%s
}
CODE
}`, pick(p, "shallow", "deep"), dependencyDir,
		strings.Join(u.flags, ", "), strings.Join(u.environment, "\n"), strings.Join(u.generated, "\n")))
	p.files["terragrunt.hcl"] = u.own.String()
	p.files["included.hcl"] = u.included.String()
	p.files["read.hcl"] = u.read.String()
	p.files[dependencyDir+"/terragrunt.hcl"] = ""
	p.files[dependencyDir+"/main.tf"] += "output \"any\" { value = 1 }\n"
}

// note adds a line to a part of Terragrunt's files.
func (m module) note(lines *[]string, format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	*lines = append(*lines, line)
	m.text.WriteString("terragrunt: " + line + "\n")
}

// fromUnit returns an expression of the root module that has the text, which Terragrunt gives it.
func (m module) fromUnit(text, decoy string) string {
	u := m.unit
	expr := m.inUnit(text, decoy)
	for range m.IntN(3) {
		form := pick(m.program, forms...)
		// Terragrunt passes on no sensitive value.
		if !strings.Contains(form, "sensitive") {
			m.step(form)
			expr = "(" + strings.NewReplacer("V", expr, "D", quoted(decoy)).Replace(form) + ")"
		}
	}
	name := m.fresh()
	way := pick(m.program, "input", "input", "overriding input", "member of an input", "TF_VAR", "-var", "generated")
	m.step(way)
	if way == "generated" {
		m.hiddenInPlan = true
		m.note(&u.generated, pick(m.program, `%s = "${%s}"`, `%s = ${jsonencode(%s)}`, `%s = ${format("%%q", %s)}`), name, expr)
		return "local." + name
	}
	if way == "member of an input" {
		m.write("variable %q { type = map(string) }", name)
		m.note(&u.included.inputs, "%s = { a = %q }", name, decoy)
		m.note(&u.own.inputs, "%s = { a = %s, b = %q }", name, expr, decoy)
		return "var." + name + `["a"]`
	}
	m.write("variable %q { default = %q }", name, decoy)
	switch way {
	case "overriding input":
		m.note(&u.included.inputs, "%s = %q", name, decoy)
		m.note(&u.own.inputs, "%s = %s", name, expr)
	case "TF_VAR":
		m.note(&u.environment, "TF_VAR_%s = %s", name, expr)
	case "-var":
		m.note(&u.flags, `"-var", "%s=${%s}"`, name, expr)
	default:
		m.note(&u.own.inputs, "%s = %s", name, expr)
	}
	return "var." + name
}

// inUnit returns an expression of the unit's own file that has the text.
func (m module) inUnit(text, decoy string) string {
	u := m.unit
	name := m.fresh()
	kinds := []string{"literal", "local", "included local", "read local", "document", "feature", "beside unknown keys", "get_env"}
	// By the contract, a name from another state is not that of this state's cluster.
	if text != ownCluster {
		kinds = append(kinds, "dependency")
	}
	kind := pick(m.program, kinds...)
	m.step("unit's " + kind)
	switch kind {
	case "local":
		m.note(&u.own.locals, "%s = %q", name, text)
		return "local." + name
	case "included local":
		m.note(&u.own.locals, "%s = %q", name, decoy)
		m.note(&u.included.locals, "%s = %q", name, text)
		return "include.shared.locals." + name
	case "read local":
		m.note(&u.read.locals, "%s = %q", name, text)
		return `read_terragrunt_config("read.hcl").locals.` + name
	case "document":
		m.add(name+".yaml", "a: [%q, %q]", decoy, text)
		return fmt.Sprintf(`yamldecode(file("%s.yaml")).a[1]`, name)
	case "feature":
		m.note(&u.own.blocks, "feature %q { default = %q }", name, text)
		return "feature." + name + ".value"
	case "beside unknown keys":
		m.note(&u.own.locals, `%s = merge(jsondecode(get_env("UNSET", "{}")), { a = %q })`, name, text)
		return "local." + name + ".a"
	case "get_env":
		m.needsState = true
		return fmt.Sprintf(`get_env("UNSET_%s", %q)`, name, text)
	case "dependency":
		m.needsState = true
		m.add(dependencyDir+"/main.tf", "output %q { value = %q }", name, text)
		return "dependency.other.outputs." + name
	}
	return quoted(text)
}
