//go:build integration

package oracle

import (
	"context"
	"encoding/json"
	"maps"
	"net"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"google.golang.org/grpc/peer"
)

// configuration is what a stand-in provider was really given.
type configuration struct {
	host       string
	kubeconfig bool
}

// recorder notes, by each workload's name, the configuration of the provider that created it.
type recorder struct {
	lock sync.Mutex
	// Terraform opens one connection for each provider configuration.
	byConnection map[net.Addr]configuration
	byWorkload   map[string]configuration
}

func connectionOf(ctx context.Context) net.Addr {
	caller, _ := peer.FromContext(ctx)
	return caller.Addr
}

func (r *recorder) configure(ctx context.Context, given configuration) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.byConnection[connectionOf(ctx)] = given
}

func (r *recorder) create(ctx context.Context, workload string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.byWorkload[workload] = r.byConnection[connectionOf(ctx)]
}

// take returns what was recorded since it was last called.
func (r *recorder) take() map[string]configuration {
	r.lock.Lock()
	defer r.lock.Unlock()
	recorded := maps.Clone(r.byWorkload)
	clear(r.byWorkload)
	clear(r.byConnection)
	return recorded
}

// standIn is a provider that dials nothing. Each of its objects has a name, and
// an endpoint and a value that follow from the name.
type standIn struct {
	tfprotov6.ProviderServer
	*recorder
	schema *tfprotov6.Schema
}

func connectionArguments() []*tfprotov6.SchemaAttribute {
	return []*tfprotov6.SchemaAttribute{
		{Name: "host", Type: tftypes.String, Optional: true},
		{Name: "token", Type: tftypes.String, Optional: true},
		{Name: "config_path", Type: tftypes.String, Optional: true},
		{Name: "config_paths", Type: tftypes.List{ElementType: tftypes.String}, Optional: true},
	}
}

// The three ways in which real providers hold their connection.
var (
	atTopLevel = &tfprotov6.SchemaBlock{Attributes: connectionArguments()}
	inObject   = &tfprotov6.SchemaBlock{Attributes: []*tfprotov6.SchemaAttribute{{
		Name: "kubernetes", Optional: true,
		NestedType: &tfprotov6.SchemaObject{Attributes: connectionArguments(), Nesting: tfprotov6.SchemaObjectNestingModeSingle},
	}}}
	inBlock = &tfprotov6.SchemaBlock{BlockTypes: []*tfprotov6.SchemaNestedBlock{{
		TypeName: "kubernetes", Block: atTopLevel, Nesting: tfprotov6.SchemaNestedBlockNestingModeList,
	}}}
)

var objectSchema = &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{Attributes: []*tfprotov6.SchemaAttribute{
	{Name: "name", Type: tftypes.String, Required: true},
	{Name: "endpoint", Type: tftypes.String, Computed: true},
	{Name: "value", Type: tftypes.String, Computed: true},
}}}

func endpointOf(cluster string) string { return "https://" + cluster + ".eks.example" }

// startStandIns serves the providers until the test ends. It returns the value of TF_REATTACH_PROVIDERS.
func startStandIns(t *testing.T) (*recorder, string) {
	r := &recorder{byConnection: map[net.Addr]configuration{}, byWorkload: map[string]configuration{}}
	attach := map[string]any{}
	for source, block := range map[string]*tfprotov6.SchemaBlock{
		"hashicorp/aws":                            {},
		"hashicorp/kubernetes":                     atTopLevel,
		"acme/kubernetes":                          atTopLevel,
		"mirror.example.test/hashicorp/kubernetes": atTopLevel,
		"hashicorp/helm":                           inObject,
		"acme/helm":                                inBlock,
	} {
		started := make(chan *plugin.ReattachConfig, 1)
		provider := func() tfprotov6.ProviderServer { return &standIn{recorder: r, schema: &tfprotov6.Schema{Block: block}} }
		go tf6server.Serve("example.test/stand/in", provider, //nolint:errcheck // It ends with the test.
			tf6server.WithDebug(t.Context(), started, nil),
			tf6server.WithGoPluginLogger(hclog.NewNullLogger()),
			tf6server.WithLoggingSink(t),
			tf6server.WithoutLogStderrOverride())
		server := <-started
		attach[source] = map[string]any{
			"Protocol": server.Protocol, "ProtocolVersion": server.ProtocolVersion, "Pid": server.Pid, "Test": true,
			"Addr": map[string]string{"Network": server.Addr.Network(), "String": server.Addr.String()},
		}
	}
	encoded, err := json.Marshal(attach)
	must(t, err)
	return r, string(encoded)
}

func (s *standIn) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	return &tfprotov6.GetProviderSchemaResponse{
		Provider:           s.schema,
		ResourceSchemas:    map[string]*tfprotov6.Schema{"aws_eks_cluster": objectSchema, "kubernetes_namespace": objectSchema, "helm_release": objectSchema},
		DataSourceSchemas:  map[string]*tfprotov6.Schema{"aws_eks_cluster": objectSchema, "aws_ssm_parameter": objectSchema},
		ServerCapabilities: &tfprotov6.ServerCapabilities{GetProviderSchemaOptional: true},
	}, nil
}

func (s *standIn) ConfigureProvider(ctx context.Context, request *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	config, err := request.Config.Unmarshal(s.schema.ValueType())
	if err != nil {
		return nil, err
	}
	var given configuration
	err = tftypes.Walk(config, func(path *tftypes.AttributePath, value tftypes.Value) (bool, error) {
		if !value.IsKnown() || !value.Type().Is(tftypes.String) {
			return value.IsKnown(), nil
		}
		var text string
		if err := value.As(&text); err != nil || text == "" {
			return true, err
		}
		switch path.LastStep() {
		case tftypes.AttributeName("host"):
			given.host = text
		case tftypes.AttributeName("token"):
		default:
			given.kubeconfig = true
		}
		return true, nil
	})
	s.configure(ctx, given)
	return &tfprotov6.ConfigureProviderResponse{}, err
}

// completed returns an object with its computed attributes, which are unknown before it exists.
func completed(object *tfprotov6.DynamicValue, exists bool) (result *tfprotov6.DynamicValue, name string, err error) {
	value, err := object.Unmarshal(objectSchema.ValueType())
	var attributes map[string]tftypes.Value
	if err != nil || value.As(&attributes) != nil {
		return nil, "", err
	}
	unknown := tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	attributes = map[string]tftypes.Value{"name": attributes["name"], "endpoint": unknown, "value": unknown}
	if exists && attributes["name"].As(&name) == nil {
		attributes["endpoint"] = tftypes.NewValue(tftypes.String, endpointOf(name))
		attributes["value"] = attributes["name"]
	}
	encoded, err := tfprotov6.NewDynamicValue(objectSchema.ValueType(), tftypes.NewValue(objectSchema.ValueType(), attributes))
	return &encoded, name, err
}

func (s *standIn) PlanResourceChange(_ context.Context, request *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	isNew, _ := request.PriorState.IsNull()
	planned, _, err := completed(request.ProposedNewState, !isNew)
	return &tfprotov6.PlanResourceChangeResponse{PlannedState: planned}, err
}

func (s *standIn) ApplyResourceChange(ctx context.Context, request *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	state, name, err := completed(request.PlannedState, true)
	s.create(ctx, name)
	return &tfprotov6.ApplyResourceChangeResponse{NewState: state}, err
}

func (s *standIn) ReadDataSource(_ context.Context, request *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	state, _, err := completed(request.Config, true)
	return &tfprotov6.ReadDataSourceResponse{State: state}, err
}

func (s *standIn) UpgradeResourceState(_ context.Context, request *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	state, _, err := completed(&tfprotov6.DynamicValue{JSON: request.RawState.JSON}, true)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: state}, err
}

func (s *standIn) ReadResource(_ context.Context, request *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return &tfprotov6.ReadResourceResponse{NewState: request.CurrentState}, nil
}

func (s *standIn) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{}, nil
}

func (s *standIn) ValidateProviderConfig(context.Context, *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{}, nil
}

func (s *standIn) ValidateResourceConfig(context.Context, *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (s *standIn) ValidateDataResourceConfig(context.Context, *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return &tfprotov6.ValidateDataResourceConfigResponse{}, nil
}

func (s *standIn) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	return &tfprotov6.StopProviderResponse{}, nil
}
