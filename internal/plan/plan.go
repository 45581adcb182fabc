// Package plan reads the output of terraform show -json into the model.
//
// It makes one streaming pass, in whatever order the keys come, and keeps
// attribute values only for the resources that its caller asks for. It knows
// nothing of Kubernetes. No error quotes the input, which holds secrets.
package plan

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Keep says whether the attribute values of a resource's type are wanted, of an
// instance that the plan deletes or of any other.
type Keep func(resource addr.Resource, deleted bool) bool

// Read returns each plan in the input.
func Read(r io.Reader, keep Keep) ([]*model.Root, error) {
	var roots []*model.Root
	err := Documents(r, func(dec *jsontext.Decoder) error {
		root, err := newReader(dec, keep).document()
		roots = append(roots, root)
		return err
	})
	if err != nil {
		return nil, err
	}
	return roots, nil
}

// reader reads one document.
type reader struct {
	*stream
	keep Keep
	root *model.Root
	// inOrder lists the instances as they first came. positions is keyed by an
	// instance's address and deposed key, and position is that of the last entry.
	inOrder   []*model.Instance
	positions map[string]int
	position  int
	// pending holds the entries of the modules whose address has yet to come.
	pending   []entry
	lastKind  addr.Resource
	lastKept  retention
	scratch   []byte
	providers map[string]addr.ProviderSource
	// The decoded configuration, keyed by its JSON.
	bodies       map[string]func() model.Object
	expressions  map[string]func() model.Expr
	dependencies map[string]model.Expr
	// A module's instances come in a run, so one conversion serves them all.
	lastInstance addr.ModuleInstance
	lastModule   addr.Module
	// openTofuHost is set when a provider comes from OpenTofu's registry.
	openTofuHost bool
	// hasSources is set when the configuration gives each provider's source address.
	hasSources bool
}

func newReader(dec *jsontext.Decoder, keep Keep) *reader {
	return &reader{
		stream: newStream(dec),
		keep:   keep,
		root: &model.Root{
			Plan: &model.Plan{
				Resources: map[addr.ConfigResource][]*model.Instance{},
				Changes:   map[model.Action]int{},
			},
			Variables: map[string]model.Expr{},
		},
		positions: map[string]int{},
		providers: map[string]addr.ProviderSource{},

		bodies:       map[string]func() model.Object{},
		expressions:  map[string]func() model.Expr{},
		dependencies: map[string]model.Expr{},
	}
}

func (r *reader) document() (*model.Root, error) {
	format := ""
	seen := map[string]bool{}
	for key := range r.object() {
		name := string(key)
		seen[name] = true
		if name == "format_version" {
			format = strings.Trim(string(r.raw()), `"`)
		} else {
			r.section(name)
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	if r.root.Module != nil && !r.hasSources {
		r.inferSources(r.root.Module, "")
	}
	plan := r.root.Plan
	if plan.Errored {
		plan.Coverage = model.Partial
	}
	plan.OpenTofu = !seen["applyable"] && (r.openTofuHost || hasApplyable(plan.Version))
	return r.root, recognise(seen, format)
}

func (r *reader) section(name string) {
	plan := r.root.Plan
	switch name {
	case "terraform_version":
		plan.Version = r.string()
	case "errored":
		plan.Errored = r.isTrue() || plan.Errored
	case "complete":
		plan.Coverage = model.Partial
		if r.isTrue() {
			plan.Coverage = model.Complete
		}
	case "variables":
		r.variables()
	case "resource_changes":
		r.changes(planned)
	case "resource_drift":
		r.changes(drifted)
	case "deferred_changes":
		r.deferredChanges()
	case "action_invocations":
		r.invocations()
	case "planned_values":
		r.values(plannedValues)
	case "prior_state":
		r.member("values", func() { r.values(priorValues) })
	case "configuration":
		r.configuration()
	default:
		r.skip()
	}
}

// hasApplyable reports whether Terraform at this version would have written
// the applyable flag. OpenTofu never does.
func hasApplyable(text string) bool {
	v, err := version.NewVersion(text)
	return err == nil && v.GreaterThanOrEqual(version.Must(version.NewVersion("1.8")))
}

// recognise tells a plan from the other JSON that gets passed for one.
func recognise(keys map[string]bool, format string) error {
	major, _, _ := strings.Cut(format, ".")
	hasInstances := keys["planned_values"] || keys["resource_changes"]
	isPlan := hasInstances || (keys["configuration"] && format != "")
	isState := keys["format_version"] && (keys["values"] || len(keys) == 1)
	switch {
	case isPlan && format != "" && major != "0" && major != "1":
		return &FormatError{
			"the plan's format_version is not 0.x or 1.x",
			"upgrade plangate, or write the plan with `terraform show -json` of a 1.x release",
		}
	case isPlan:
		return nil
	case keys["@module"] || keys["@level"]:
		return &FormatError{
			"this is the event stream of `terraform plan -json`",
			"run `terraform plan -out=PLANFILE`, then " + showCommand,
		}
	case keys["remote_plan_format"]:
		return &FormatError{
			"this is a bookmark for a plan saved in HCP Terraform",
			"log in with `terraform login`, then " + showCommand,
		}
	case keys["lineage"] || isState:
		return notAPlan("this is a state, not a plan")
	}
	return notAPlan("this JSON is not a Terraform plan")
}

// member reads one member of the object that comes next, and skips the others.
func (s *stream) member(name string, read func()) {
	for key := range s.object() {
		if string(key) == name {
			read()
		} else {
			s.skip()
		}
	}
}

func (r *reader) variables() {
	for key := range r.object() {
		name := string(key)
		// Old versions leave the value out when it is null.
		value := model.JSON("null")
		r.member("value", func() { value = append(value[:0], r.raw()...) })
		r.root.Variables[name] = value
	}
}

// providerSource reads a provider_name. Old plans give a local name instead of
// a source address, at times with the alias appended.
func (r *reader) providerSource(name string) addr.ProviderSource {
	source, ok := r.providers[name]
	if !ok {
		r.openTofuHost = r.openTofuHost || strings.HasPrefix(name, addr.OpenTofuRegistry+"/")
		source = addr.ParseProviderSource(strings.TrimPrefix(name, "provider."))
		source.Type = addr.ParseProviderRef(source.Type).Name
		r.providers[name] = source
	}
	return source
}
