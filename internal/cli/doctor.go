package cli

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/atlantis"
	"github.com/plangate/plangate/internal/audit"
	"github.com/plangate/plangate/internal/doctor"
	"github.com/plangate/plangate/internal/settings"
)

type doctorFlags struct {
	gateFlags
	organizationFlags
	repos string
}

func (a *app) doctorCommand() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor [--atlantis-repos FILE] [--organization NAME] [--settings FILE]",
		Short: "Say whether the gate is on, and what to change if it is not",
		Long: "Say whether the gate is on, and what to change if it is not. It only reads.\n" +
			"It exits 1 if it finds a fault, and 3 if it could not look.",
		Example: "  plangate doctor --atlantis-repos repos.yaml\n" +
			"  plangate doctor --organization acme\n" +
			"  plangate doctor --settings settings.yaml -p policy",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd, &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.repos, "atlantis-repos", "", "server-side repos.yaml of Atlantis")
	f.organizationFlags.add(flags)
	flags.StringVar(&f.settings, "settings", "", "settings file to find every fault in")
	f.addPolicies(flags)
	cmd.AddCommand(a.startCommand())
	return cmd
}

func (a *app) doctor(cmd *cobra.Command, f *doctorFlags) error {
	// The variable also serves test and scan, where it only says whose waivers apply.
	hasOtherSubject := f.repos != "" || (f.settings != "" && !isFromVariable(cmd.Flags(), "settings"))
	if hasOtherSubject && isFromVariable(cmd.Flags(), "organization") {
		f.organization = ""
	}
	if f.repos == "" && f.organization == "" && f.settings == "" {
		return errors.New("name what to examine, with --atlantis-repos, --organization or --settings")
	}
	all, s, err := f.examineSettings(cmd)
	if err != nil {
		return err
	}
	if f.repos != "" {
		config, err := atlantis.LoadConfig(f.repos)
		if err != nil {
			return err
		}
		d := doctor.Atlantis(config).Diagnosis
		d.AddAdvisory(s)
		all = append(all, d)
	}
	if f.organization != "" {
		access, err := f.access()
		if err != nil {
			return err
		}
		coverage, err := audit.ReadCoverage(cmd.Context(), access, f.organization, f.task)
		if err != nil {
			return err
		}
		all = append(all, doctor.Organization(f.organization, coverage, s))
	}
	if doctor.Faults(all...) > 0 {
		a.code = exitFindings
	}
	return doctor.Write(a.stdout, all...)
}

// examineSettings goes on past policies that cannot be loaded, so that one run shows every fault.
func (f *doctorFlags) examineSettings(cmd *cobra.Command) ([]doctor.Diagnosis, *settings.Settings, error) {
	var all []doctor.Diagnosis
	policies, broken := f.policies(cmd.Context(), cmd.Flags())
	if broken != nil {
		all = append(all, doctor.Policies(broken))
	}
	if f.settings == "" {
		return all, &settings.Settings{}, nil
	}
	known, err := knownRules(policies)
	if err != nil {
		return nil, nil, err
	}
	known.OtherSets = broken != nil
	d, s, err := doctor.Settings(f.settings, known, time.Now())
	return append(all, d), s, err
}

// startCommand is the entry point of the Atlantis image.
func (a *app) startCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "start SHIPPED-REPOS PROGRAM [ARGUMENT...]",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			shipped, command := args[0], args[1:]
			if err := doctor.PrepareAtlantis(a.stderr, command[1:], shipped); err != nil {
				return err
			}
			program, err := exec.LookPath(command[0])
			if err != nil {
				return err
			}
			return syscall.Exec(program, command, os.Environ())
		},
	}
}
