package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/audit"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/internal/text"
)

// organizationFlags say how to reach an organization.
type organizationFlags struct {
	organization, address, caFile, task string
}

func (f *organizationFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.organization, "organization", "", "HCP Terraform or Terraform Enterprise organization")
	flags.StringVar(&f.address, "tfe-url", hcpTerraform, "address of HCP Terraform or Terraform Enterprise")
	flags.StringVar(&f.caFile, "ca-file", "", "PEM file of a private CA to trust")
	flags.StringVar(&f.task, "task", "plangate", "name of plangate's run task in the organization")
}

func (f *organizationFlags) access() (hcp.Access, error) {
	token, err := hcp.Token(f.address)
	if err != nil {
		return hcp.Access{}, err
	}
	network, err := hcp.NewTransport(f.caFile)
	if err != nil {
		return hcp.Access{}, err
	}
	network.ResponseHeaderTimeout = time.Minute
	return hcp.Access{Address: f.address, Token: token, Transport: network}, nil
}

type auditFlags struct {
	gateFlags
	organizationFlags
	get                             getFlag
	names                           nameFlags
	format                          string
	jsonFile, htmlFile, waiversFile string
	earlierFile, team               string
}

func (a *app) auditCommand() *cobra.Command {
	var f auditFlags
	cmd := &cobra.Command{
		Use:   "audit --organization NAME | DIR",
		Short: "Survey an organization's workspaces, or a folder of repositories",
		Long: "Survey the latest plan of each workspace in an organization, or every root module in a folder of\n" +
			"repositories.\n\n" +
			"It only reads. The token comes from TFE_TOKEN or from `terraform login`. It exits 1 if a workspace\n" +
			"would be blocked, and otherwise 3 if one could not be read.",
		Example: "  plangate audit --organization acme --html audit.html --waivers draft.yaml\n" +
			"  plangate audit ~/repos --compare last-month.json --json audit.json",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.audit(cmd, &f, args) },
	}
	flags := cmd.Flags()
	f.gateFlags.add(flags)
	f.get.add(flags)
	f.names.addRepository(flags)
	f.organizationFlags.add(flags)
	addFormat(flags, &f.format, "table", "json")
	flags.StringVar(&f.jsonFile, "json", "", "file to write the report to as JSON")
	flags.StringVar(&f.htmlFile, "html", "", "file to write the report to as one HTML page")
	flags.StringVar(&f.waiversFile, "waivers", "",
		"new file to write draft settings to, with a waiver for each failing layout")
	flags.StringVar(&f.earlierFile, "compare", "",
		"JSON report of an earlier audit, to show what has become worse and what better")
	flags.StringVar(&f.team, "team", "", "report only on this project, repository or top folder, by its exact name")
	return cmd
}

func (f *auditFlags) validate(args []string) error {
	if (f.organization == "") == (len(args) == 0) {
		return errors.New("name either an --organization or a folder")
	}
	if _, err := os.Stat(f.waiversFile); err == nil {
		return fmt.Errorf("%s exists, and may hold reviewed waivers; name a new file", f.waiversFile)
	}
	return nil
}

func (a *app) audit(cmd *cobra.Command, f *auditFlags, args []string) (err error) {
	// The variable also serves test and scan, where it only says whose waivers apply.
	if len(args) > 0 && isFromVariable(cmd.Flags(), "organization") {
		f.organization = ""
	}
	if err := f.validate(args); err != nil {
		return err
	}
	earlier, err := f.earlier()
	if err != nil {
		return fmt.Errorf("--compare: %w", err)
	}
	g, err := f.gate(cmd.Context(), cmd.Flags())
	if err != nil {
		return err
	}
	g.IgnoresAdvisory = true
	cleanUp, err := f.get.apply(g)
	if err != nil {
		return err
	}
	defer cleanUp()
	survey, err := f.survey(cmd, g, args)
	if err != nil {
		return err
	}
	report, err := survey.Run(cmd.Context(), a.progress(survey.Size()))
	if err != nil {
		return err
	}
	if err := f.complete(report, earlier); err != nil {
		return err
	}
	err = f.write(a.stdout, report)
	if report.Totals.Blocked > 0 {
		a.code = exitFindings
	} else if err == nil && len(report.Unread) > 0 {
		err = fmt.Errorf("%d of the workspaces could not be read", len(report.Unread))
	}
	return err
}

// progress returns a function that advances a bar, which only a terminal shows.
func (a *app) progress(steps int) func() {
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(a.stderr), progressbar.OptionSetVisibility(isTerminal(a.stderr)),
		progressbar.OptionSetDescription("workspaces"), progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
	return func() { _ = bar.Add(1) }
}

// earlier returns nil without --compare.
func (f *auditFlags) earlier() (*audit.Report, error) {
	if f.earlierFile == "" {
		return nil, nil
	}
	earlier, err := audit.ReadReport(f.earlierFile)
	if err == nil && earlier.Team != "" && earlier.Team != f.team {
		return nil, fmt.Errorf("%s is only about %s; pass that as --team", f.earlierFile, text.Span(earlier.Team))
	}
	return earlier, err
}

// complete adds what the flags say to the survey's report.
func (f *auditFlags) complete(report, earlier *audit.Report) error {
	report.Version = currentVersion()
	// The report is passed around, so it names no folder of the auditor's.
	if f.settings != "" {
		report.Settings = filepath.Base(f.settings)
	}
	for _, policies := range f.Policies {
		report.Policies = append(report.Policies, filepath.Base(policies))
	}
	if f.team != "" {
		if err := report.Keep(f.team); err != nil {
			return fmt.Errorf("--team: %w", err)
		}
	}
	if earlier != nil {
		report.Compare(earlier)
	}
	return nil
}

func (f *auditFlags) write(stdout io.Writer, report *audit.Report) error {
	asJSON := func(w io.Writer) error { return writeJSON(w, report) }
	printed := report.WriteTable
	if f.format == "json" {
		printed = asJSON
	}
	return errors.Join(
		printed(stdout),
		writeFile(f.jsonFile, asJSON),
		writeFile(f.htmlFile, report.WriteHTML),
		writeFile(f.waiversFile, func(w io.Writer) error { return report.WriteWaivers(w, time.Now()) }),
	)
}

func (f *auditFlags) survey(cmd *cobra.Command, g *gate.Gate, args []string) (*audit.Survey, error) {
	if len(args) == 1 {
		return audit.Folder(cmd.Context(), g, args[0], f.names.naming())
	}
	access, err := f.access()
	if err != nil {
		return nil, err
	}
	return audit.Organization(cmd.Context(), g, access, f.organization, f.task)
}

// writeFile does nothing without a name.
func writeFile(name string, write func(io.Writer) error) error {
	if name == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(name, content.Bytes(), 0o644)
}
