//go:build integration

package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

// documentedTFE has the arguments that the tfe provider documents for the three
// resources. The real provider cannot be installed without the registry.
func documentedTFE() *schema.Provider {
	field := func(kind schema.ValueType, required bool) *schema.Schema {
		return &schema.Schema{Type: kind, Required: required, Optional: !required}
	}
	text, needed := field(schema.TypeString, false), field(schema.TypeString, true)
	stages := &schema.Schema{Type: schema.TypeList, Required: true, Elem: &schema.Schema{Type: schema.TypeString}}
	resource := func(fields map[string]*schema.Schema) *schema.Resource {
		return &schema.Resource{Schema: fields, CreateContext: schema.NoopContext, ReadContext: schema.NoopContext, UpdateContext: schema.NoopContext, DeleteContext: schema.NoopContext}
	}
	return &schema.Provider{ResourcesMap: map[string]*schema.Resource{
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
}
