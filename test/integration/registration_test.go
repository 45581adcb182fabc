//go:build integration

package integration

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

// documentedTFE has the arguments that the tfe provider documents for what the
// module uses. The real provider cannot be installed without the registry.
func documentedTFE() *schema.Provider {
	field := func(kind schema.ValueType, required bool) *schema.Schema {
		return &schema.Schema{Type: kind, Required: required, Optional: !required}
	}
	text, needed := field(schema.TypeString, false), field(schema.TypeString, true)
	stages := &schema.Schema{Type: schema.TypeList, Required: true, Elem: &schema.Schema{Type: schema.TypeString}}
	resource := func(fields map[string]*schema.Schema) *schema.Resource {
		return &schema.Resource{Schema: fields, CreateContext: schema.NoopContext, ReadContext: schema.NoopContext, UpdateContext: schema.NoopContext, DeleteContext: schema.NoopContext}
	}
	strings := &schema.Schema{Type: schema.TypeString}
	// lookup answers with one attribute, whatever it is asked.
	lookup := func(fields map[string]*schema.Schema, attribute string, value any) *schema.Resource {
		return &schema.Resource{Schema: fields, ReadContext: func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			d.SetId("found")
			return diag.FromErr(d.Set(attribute, value))
		}}
	}
	lookups := map[string]*schema.Resource{
		"tfe_project": lookup(map[string]*schema.Schema{
			"name": needed, "organization": text, "workspace_ids": {Type: schema.TypeSet, Computed: true, Elem: strings},
		}, "workspace_ids", []string{"ws-1", "ws-2", "ws-3"}),
		"tfe_workspace_ids": lookup(map[string]*schema.Schema{
			"names": {Type: schema.TypeList, Optional: true, Elem: strings}, "organization": text, "ids": {Type: schema.TypeMap, Computed: true, Elem: strings},
		}, "ids", map[string]string{"shop-web": "ws-1", "shop-db": "ws-2", "shop-lab": "ws-3", "bank": "ws-4", "other": "ws-5", "listed": "ws-6"}),
	}
	return &schema.Provider{DataSourcesMap: lookups, ResourcesMap: map[string]*schema.Resource{
		"tfe_organization_run_task": resource(map[string]*schema.Schema{
			"name": needed, "url": needed, "organization": text, "description": text, "enabled": field(schema.TypeBool, false),
			"hmac_key_wo": {Type: schema.TypeString, Optional: true, WriteOnly: true}, "hmac_key_wo_version": field(schema.TypeInt, false),
		}),
		"tfe_workspace_run_task": resource(map[string]*schema.Schema{"workspace_id": needed, "task_id": needed, "enforcement_level": needed, "stages": stages}),
		"tfe_organization_run_task_global_settings": resource(map[string]*schema.Schema{
			"task_id": needed, "enforcement_level": needed, "stages": stages, "enabled": field(schema.TypeBool, false),
		}),
	}}
}

func TestTheRegistrationModulePlans(t *testing.T) {
	started := make(chan *goplugin.ReattachConfig, 1)
	go plugin.Serve(&plugin.ServeOpts{
		ProviderFunc: documentedTFE, Logger: hclog.NewNullLogger(), UseTFLogSink: t, NoLogOutputOverride: true,
		TestConfig: &goplugin.ServeTestConfig{Context: t.Context(), ReattachConfigCh: started},
	})
	provider := <-started
	attach, err := json.Marshal(map[string]plugin.ReattachConfig{"hashicorp/tfe": {
		Protocol: string(provider.Protocol), ProtocolVersion: provider.ProtocolVersion, Pid: provider.Pid, Test: true,
		Addr: plugin.ReattachConfigAddr{Network: provider.Addr.Network(), String: provider.Addr.String()},
	}})
	must(t, err)

	r := root{shell{t, t.TempDir(), terraformEnv(t, "TF_REATTACH_PROVIDERS="+string(attach))}, "terraform"}
	must(t, os.CopyFS(r.dir, os.DirFS(filepath.Join(top, "deploy/terraform"))))
	r.run("terraform", "fmt", "-check")
	r.run("terraform", "init")
	r.run("terraform", "validate")
	r.plan("-var=organization=acme", "-var=url=https://gate.example/runtask", "-var=hmac_key=planted-key", "-var=global=true", `-var=workspace_ids={web="ws-1"}`).
		expect(t, 0, "3 to add", `"pre_plan"`, `"post_plan"`)
	r.try("grep", "planted-key", "plan.json").expect(t, 1)

	common := []string{"-var=organization=acme", "-var=url=https://gate.example/runtask", "-var=hmac_key=k", `-var=project_levels={shop="mandatory"}`}
	r.plan(append(common, `-var=workspace_ids={web="ws-1",listed="ws-6"}`, `-var=workspace_levels={shop-lab="advisory",bank="mandatory"}`)...).expect(t, 0)
	var plan struct {
		Changes []struct {
			Index  string
			Change struct {
				After struct {
					Level string `json:"enforcement_level"`
				}
			}
		} `json:"resource_changes"`
	}
	must(t, json.Unmarshal([]byte(read(t, r.dir, "plan.json")), &plan))
	levels := map[string]string{}
	for _, c := range plan.Changes {
		if c.Index != "" {
			levels[c.Index] = c.Change.After.Level
		}
	}
	if want := map[string]string{"web": "mandatory", "shop-db": "mandatory", "shop-lab": "advisory", "bank": "mandatory", "listed": "advisory"}; !maps.Equal(levels, want) {
		t.Errorf("the levels are %v", levels)
	}
	r.try("terraform", append([]string{"plan", `-var=workspace_levels={bnak="mandatory"}`}, common...)...).expect(t, 1, "bnak")
}
