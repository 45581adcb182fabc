//go:build linux

package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// unit is a real plan of a cluster and one service module of ten resources.
//
//go:embed unit.json
var unit []byte

type object map[string]json.RawMessage

func decode[T object | []object](raw []byte) (value T) {
	must(json.Unmarshal(raw, &value))
	return value
}

func encode[T object | []object](value T) json.RawMessage {
	raw, err := json.Marshal(value)
	must(err)
	return raw
}

// edit changes the object at a path.
func edit(o object, change func(object), path ...string) {
	if len(path) == 0 {
		change(o)
		return
	}
	inner := decode[object](o[path[0]])
	edit(inner, change, path[1:]...)
	o[path[0]] = encode(inner)
}

func repeat(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

// grown repeats the unit's service, as instances of one call or as separate calls.
func grown(resources int, separate bool) string {
	plan := decode[object](unit)
	services := resources / 10
	copies := func(list []object) string {
		text := string(encode(list))
		text = text[1 : len(text)-1]
		if separate {
			text = strings.ReplaceAll(text, `module.svc[\"svc0000\"]`, "module.svc0000")
		}
		return repeat(services, func(i int) string { return strings.ReplaceAll(text, "svc0000", fmt.Sprintf("svc%05d", i)) })
	}
	byPlace := map[bool][]object{}
	for _, change := range decode[[]object](plan["resource_changes"]) {
		edit(change, func(c object) {
			c["actions"] = []byte(`["no-op"]`)
			c["before"] = c["after"]
			c["after_unknown"] = []byte("{}")
			c["before_sensitive"] = c["after_sensitive"]
		}, "change")
		byPlace[change["module_address"] != nil] = append(byPlace[change["module_address"] != nil], change)
	}
	inRoot := strings.TrimSuffix(string(encode(byPlace[false])), "]")
	plan["resource_changes"] = []byte(inRoot + "," + copies(byPlace[true]) + "]")
	edit(plan, func(root object) {
		root["child_modules"] = []byte("[" + copies(decode[[]object](root["child_modules"])) + "]")
	}, "planned_values", "root_module")
	plan["prior_state"] = encode(object{"format_version": []byte(`"1.0"`), "values": plan["planned_values"]})
	plan["relevant_attributes"] = []byte("[]")
	edit(plan, func(calls object) {
		call := decode[object](calls["svc"])
		for i := 0; i < services && separate; i++ {
			delete(calls, "svc")
			delete(call, "for_each_expression")
			call["expressions"] = fmt.Appendf(nil, `{"name":{"constant_value":"svc%05d"}}`, i)
			calls[fmt.Sprintf("svc%05d", i)] = encode(call)
		}
	}, "configuration", "root_module", "module_calls")
	return string(encode(plan))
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
