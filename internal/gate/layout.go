package gate

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/repo"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/terragrunt"
	"github.com/plangate/plangate/internal/text"
)

// layout is a root module's files as Terraform would find them: as they are, or
// as Terragrunt would assemble them.
type layout struct {
	reader  *source.Reader
	dir     string
	options source.Options
	// root is set for a folder whose kind must be told from its signs.
	root   *repo.Root
	gaps   []terragrunt.Gap
	notice string
}

// layouts gives several only for a unit whose generated code hangs on an unknown condition.
func (s Source) layouts() ([]layout, error) {
	plain := []layout{{reader: s.Reader, dir: s.Dir, options: source.Options{Values: s.Values}, root: s.Root}}
	if s.Root == nil {
		return plain, nil
	}
	assemblies, err := s.Root.Assemblies()
	if err != nil || len(assemblies) == 0 {
		return plain, err
	}
	layouts := make([]layout, len(assemblies))
	for i, a := range assemblies {
		layouts[i] = layout{reader: s.Reader.In(a.Tree), dir: a.Dir, options: a.Options, gaps: a.Gaps, notice: a.Notice}
		layouts[i].options.Values = slices.Concat(a.Options.Values, s.Values)
	}
	return layouts, nil
}

var kindNotices = map[repo.Kind]string{
	repo.Reusable: "This is taken for a reusable module, whose caller configures its providers.",
	repo.Fragment: "This is taken for a fragment of a module, since it uses what it does not declare. " +
		"It cannot be planned as it stands, so it is not blamed for having no provider.",
}

// gaps is what could not be read of a Terragrunt unit, by how much it could hide.
type gaps struct {
	// serious ones could change the verdict, whatever was read.
	serious []terragrunt.Gap
	// additions could only add code, such as a provider block.
	additions []terragrunt.Gap
	// blocks are the addresses of the provider blocks that were read.
	blocks []string
}

// begin starts a reading's inspection, and marks a reading whose providers may be
// configured in code that is not part of it.
func (g *Gate) begin(l layout, reading source.Reading) inspection {
	var in inspection
	if l.notice != "" {
		in.notices = []string{l.notice}
	}
	if l.root != nil {
		if kind := l.root.Kind(reading.Summary); kind != repo.Deployable {
			reading.Reusable = true
			in.notices = []string{kindNotices[kind]}
		}
	}
	for _, provider := range reading.Module.Providers {
		in.gaps.blocks = append(in.gaps.blocks, "provider."+provider.String())
	}
	for _, gap := range l.gaps {
		isInProvider := gap.Provider != ""
		isInKubernetesProvider := g.Settings.Catalog().Provider(reading.Module.Source(gap.Provider).Type) != nil
		switch {
		case gap.Kind == terragrunt.MissingModule && reading.KnowsRemote:
			in.notices = append(in.notices, "The module of this unit is not downloaded, so the catalogue stood in for it.")
		case gap.Kind == terragrunt.MissingModule || gap.Kind == terragrunt.MissingStack:
			reading.Reusable = true
			in.gaps.serious = slices.Insert(in.gaps.serious, 0, gap)
		case gap.Kind == terragrunt.MissingSettings || isInKubernetesProvider:
			in.gaps.serious = append(in.gaps.serious, gap)
		case !isInProvider:
			in.gaps.additions = append(in.gaps.additions, gap)
			in.notices = append(in.notices, "At "+text.Span(gap.Position.String())+", "+gap.Cause+".")
		}
	}
	return in
}

// unitAddress is the address of a finding about a Terragrunt unit as a whole.
const unitAddress = "terragrunt"

// qualify reports the gaps beside what the rules found in the rest of the unit.
func (gaps gaps) qualify(findings []finding.Finding) []finding.Finding {
	all := slices.Concat(gaps.serious, gaps.additions)
	if len(all) == 0 {
		return findings
	}
	isReported := false
	for i := range findings {
		// What was not read may hold the endpoint, so advice to add one would be wrong.
		if f := &findings[i]; gaps.mayHoldEndpoint(f) {
			untraced := gapFinding(all[0])
			untraced.Message = text.Span(f.Address) + " shows no endpoint, and " + untraced.Message
			untraced.Address = f.Address
			untraced.Workloads = f.Workloads
			*f = untraced
			isReported = true
		}
	}
	if isReported || len(gaps.serious) == 0 {
		return findings
	}
	// A root gets one warning for all that was not read.
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return f.Rule == rules.Untraced && f.Advisory
	})
	warning := gapFinding(gaps.serious[0])
	warning.Advisory = true
	return append(findings, warning)
}

// mayHoldEndpoint reports whether the finding is only about what a provider lacks.
func (gaps gaps) mayHoldEndpoint(f *finding.Finding) bool {
	// With no block at all, some providers read the default kubeconfig.
	hasNoBlock := strings.HasPrefix(f.Address, "provider.") && !slices.Contains(gaps.blocks, f.Address)
	return f.Rule == "unconfigured-provider" || (f.Rule == "kubeconfig-provider" && hasNoBlock)
}

func gapFinding(gap terragrunt.Gap) finding.Finding {
	return finding.Finding{
		Rule:     rules.Untraced,
		Level:    finding.Fail,
		Builtin:  true,
		Address:  unitAddress,
		Position: gap.Position,
		Message:  gap.Cause,
		Impact:   "What was not read could hold a cluster, workloads or their provider.",
		Fix:      gap.Fix,
	}
}
