//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// unit is a real plan of a cluster and one service module of ten resources.
//
//go:embed unit.json
var unit string

func repeat(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

// grown repeats the unit's service, as instances of one call or as separate calls.
func grown(resources int, separate bool) string {
	plan := parseObject(unit)
	services := resources / 10
	copies := func(list []*object) string {
		text := joinObjects(list)
		if separate {
			text = strings.ReplaceAll(text, `module.svc[\"svc0000\"]`, "module.svc0000")
		}
		return repeat(services, func(i int) string { return strings.ReplaceAll(text, "svc0000", fmt.Sprintf("svc%05d", i)) })
	}
	var inRoot, inService []*object
	for _, change := range parseObjects(plan.values["resource_changes"]) {
		change.edit(func(c *object) {
			c.set("actions", `["no-op"]`)
			c.set("before", c.values["after"])
			c.set("after_unknown", "{}")
			c.set("before_sensitive", c.values["after_sensitive"])
		}, "change")
		if change.values["module_address"] == "" {
			inRoot = append(inRoot, change)
		} else {
			inService = append(inService, change)
		}
	}
	plan.set("resource_changes", "["+joinObjects(inRoot)+","+copies(inService)+"]")
	plan.edit(func(root *object) {
		root.set("child_modules", "["+copies(parseObjects(root.values["child_modules"]))+"]")
	}, "planned_values", "root_module")
	state := `{"format_version":"1.0","values":` + plan.values["planned_values"] + "}"
	plan.insertBefore("configuration", "prior_state", state)
	plan.set("relevant_attributes", "[]")
	if separate {
		plan.edit(func(calls *object) { callSeparately(calls, services) }, "configuration", "root_module", "module_calls")
	}
	return plan.String()
}

func callSeparately(calls *object, services int) {
	call := parseObject(calls.values["svc"])
	call.remove("for_each_expression")
	calls.remove("svc")
	for i := range services {
		name := fmt.Sprintf("svc%05d", i)
		call.set("expressions", fmt.Sprintf(`{"name":{"constant_value":%q}}`, name))
		calls.set(name, call.String())
	}
}

// synthetic is a steady plan with a cluster and n other resources, each with
// the values. providers and root are its configuration.
func synthetic(n int, resource func(i int) (module, address string), values, providers, root string) string {
	entry := func(format string) string {
		return repeat(n+1, func(i int) string {
			module := ""
			address := "aws_eks_cluster.main"
			if i < n {
				module, address = resource(i)
			}
			kind, name, _ := strings.Cut(address, ".")
			provider, _, _ := strings.Cut(kind, "_")
			head := fmt.Sprintf(`"address":%q,"mode":"managed","type":%q,"name":%q,"provider_name":"hashicorp/%s"`,
				module+address, kind, name, provider)
			return fmt.Sprintf(format, head, strings.ReplaceAll(values, "NAME", name))
		})
	}
	state := `{"root_module":{"resources":[` + entry(`{%s,"values":%s,"sensitive_values":{}}`) + `]}}`
	return `{"format_version":"1.2","terraform_version":"1.15.5","planned_values":` + state + `,"resource_changes":[` +
		entry(`{%s,"change":{"actions":["no-op"],"before":%s,"after":%[2]s,"after_unknown":{}}}`) +
		`],"prior_state":{"values":` + state +
		`},"configuration":{"provider_config":{` + providers + `},"root_module":` + root + `},"applyable":false}`
}

const (
	smallValues = `{"id":"apps/NAME","data":{"colour":"green","size":"large"},` +
		`"metadata":[{"name":"NAME","namespace":"apps","labels":{"app":"NAME","team":"web"}}]}`
	clusterConf = `{"address":"aws_eks_cluster.main","provider_config_key":"aws"}`
	onCluster   = `{"name":"kubernetes","full_name":"hashicorp/kubernetes",` +
		`"expressions":{"host":{"references":["aws_eks_cluster.main.endpoint","aws_eks_cluster.main"]}}}`
)

func configured(address, key string) string {
	const format = `{"address":%q,"provider_config_key":%q,` +
		`"expressions":{"metadata":[{"name":{"constant_value":%[1]q}}]}}`
	return fmt.Sprintf(format, address, key)
}

func configMap(i int) string { return fmt.Sprint("kubernetes_config_map.c", i) }

// flat has its workloads in the root module, spread over the providers.
func flat(n, providers int, values string) string {
	key := func(i int) string { return fmt.Sprint("kubernetes.p", i%providers) }
	return synthetic(n, func(i int) (string, string) { return "", configMap(i) }, values,
		repeat(providers, func(i int) string { return fmt.Sprintf("%q:%s", key(i), onCluster) }),
		`{"resources":[`+clusterConf+","+repeat(n, func(i int) string { return configured(configMap(i), key(i)) })+`]}`)
}

// deep has chains of 50 nested modules, with a workload in each.
func deep(n int) string {
	const depth = 50
	chain := `{}`
	for range depth {
		chain = `{"resources":[` + configured(configMap(0), "kubernetes") +
			`],"module_calls":{"m":{"source":"./m","module":` + chain + `}}}`
	}
	calls := repeat(n/depth, func(i int) string { return fmt.Sprintf(`"top%d":{"source":"./m","module":%s}`, i, chain) })
	return synthetic(n/depth*depth, func(i int) (string, string) {
		return fmt.Sprintf("module.top%d.%s", i/depth, strings.Repeat("module.m.", i%depth)), configMap(0)
	}, smallValues, `"kubernetes":`+onCluster,
		`{"resources":[`+clusterConf+`],"module_calls":{`+calls+`}}`)
}

var shapes = map[string]func(n int) string{
	"modules":        func(n int) string { return grown(n, true) },
	"instances":      func(n int) string { return grown(n, false) },
	"workloads":      func(n int) string { return flat(n, 1, smallValues) },
	"many providers": func(n int) string { return flat(n, n/10, smallValues) },
	"deep modules":   deep,
	"huge values": func(n int) string {
		return flat(n/100, 1, `{"data":{"dashboard":"`+strings.Repeat(`{\"panel\": \"NAME\", \"width\": 12}\n`, 4000)+`"}}`)
	},
}

// plan writes a plan in a folder with no source, and returns its path.
func (b bench) plan(shape string, n int) string {
	path := filepath.Join(b.dir, fmt.Sprintf("%s-%d.json", shape, n))
	if _, err := os.Stat(path); err != nil {
		must(os.WriteFile(path, []byte(shapes[shape](n)), 0o600))
	}
	return path
}
