// Package plan reads the output of terraform show -json into the model.
//
// It makes one streaming pass, in whatever order the keys come, and keeps
// attribute values only for the resources that its caller asks for. Two cores
// share the pass over a large file. It knows nothing of Kubernetes. No error
// quotes the input, which holds secrets.
package plan

import (
	"cmp"
	"io"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/model"
)

// Keep says whether the attribute values of a resource's type are wanted on an
// occasion. It must be safe for concurrent use.
type Keep func(addr.Resource, model.Occasion) bool

// Read returns each plan in the input. If that is an *io.SectionReader, it may
// be read in two places at once, and more than once.
func Read(input io.Reader, keep Keep) ([]*model.Root, error) {
	if file, ok := input.(*io.SectionReader); ok {
		if root := readInHalves(file, keep); root != nil {
			return []*model.Root{root}, nil
		}
	}
	var roots []*model.Root
	err := Documents(input, func(dec *jsontext.Decoder) error {
		r := newReader(keep, 0)
		if err := r.document(dec); err != nil {
			return err
		}
		roots = append(roots, r.root)
		return r.finish()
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
	// record takes each entry of the sections that list instances.
	record func(entry)

	root *model.Root
	// sections holds the document's keys, and lastSection the latest of them.
	sections    map[string]bool
	lastSection string
	format      string
	sources     *providerSources
	// hasSources is set when the configuration gives each provider's source address.
	hasSources bool

	// pending holds the entries of the modules whose address has yet to come.
	pending  []entry
	retained map[addr.Resource]retention
	lastKind addr.Resource
	lastKept retention
	// The decoded configuration, keyed by its JSON.
	bodies       map[string]func() model.Object
	expressions  map[string]func() model.Expr
	dependencies map[string]model.Expr
}

func newReader(keep Keep, expectedResources int) *reader {
	table := &instanceTable{
		plan: &model.Plan{
			Resources: make(map[addr.ConfigResource][]*model.Instance, expectedResources),
			Changes:   map[model.Action]int{},
		},
		sources: &providerSources{parsed: map[string]*addr.ProviderSource{}},
		further: map[furtherKey]*model.Instance{},
	}
	return &reader{
		keep:     keep,
		record:   table.record,
		root:     &model.Root{Plan: table.plan, Variables: map[string]model.Expr{}},
		sections: map[string]bool{},
		sources:  table.sources,
		retained: map[addr.Resource]retention{},

		bodies:       map[string]func() model.Object{},
		expressions:  map[string]func() model.Expr{},
		dependencies: map[string]model.Expr{},
	}
}

func (r *reader) document(dec *jsontext.Decoder) error {
	r.stream = newStream(dec)
	for key := range r.object() {
		r.lastSection = string(key)
		r.sections[r.lastSection] = true
		r.section(r.lastSection)
	}
	return r.err
}

// merge takes over what another reader found in other sections of the document.
func (r *reader) merge(other *reader) {
	maps.Copy(r.sections, other.sections)
	r.format = cmp.Or(r.format, other.format)
	r.hasSources = r.hasSources || other.hasSources
	r.sources.openTofuHost = r.sources.openTofuHost || other.sources.openTofuHost

	maps.Copy(r.root.Variables, other.root.Variables)
	r.root.Module = cmp.Or(r.root.Module, other.root.Module)

	plan := r.root.Plan
	plan.Version = cmp.Or(plan.Version, other.root.Plan.Version)
	plan.Errored = plan.Errored || other.root.Plan.Errored
	plan.Coverage = cmp.Or(plan.Coverage, other.root.Plan.Coverage)
}

// finish works out what takes several sections to tell. It fails if the document is no plan.
func (r *reader) finish() error {
	if r.root.Module != nil && !r.hasSources {
		r.inferSources(r.root.Module, "")
	}
	plan := r.root.Plan
	if plan.Errored {
		plan.Coverage = model.Partial
	}
	plan.OpenTofu = !r.sections["applyable"] && (r.sources.openTofuHost || hasApplyable(plan.Version))
	return recognise(r.sections, r.format)
}

func (r *reader) section(name string) {
	plan := r.root.Plan
	switch name {
	case "format_version":
		r.format = strings.Trim(string(r.raw()), `"`)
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

// providerSources parses each provider_name once.
type providerSources struct {
	parsed map[string]*addr.ProviderSource
	// openTofuHost is set when a provider comes from OpenTofu's registry.
	openTofuHost bool
}

// parse reads a provider_name. Old plans give a local name instead of a source
// address, at times with the alias appended.
func (s *providerSources) parse(name string) *addr.ProviderSource {
	source, ok := s.parsed[name]
	if !ok {
		s.openTofuHost = s.openTofuHost || strings.HasPrefix(name, addr.OpenTofuRegistry+"/")
		source = new(addr.ParseProviderSource(strings.TrimPrefix(name, "provider.")))
		source.Type = addr.ParseProviderRef(source.Type).Name
		s.parsed[name] = source
	}
	return source
}
