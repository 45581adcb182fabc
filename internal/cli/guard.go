package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/atlantis"
	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/doctor"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/report"
	"github.com/plangate/plangate/internal/text"
)

// recorded makes `test` leave a record of the plan when it is Atlantis's policy check.
func (a *app) recorded(cmd *cobra.Command) *cobra.Command {
	command := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		check, ok := atlantis.CurrentCheck(args, flagValue(cmd.Flags(), "comment") == "true")
		if !ok || flagValue(cmd.Flags(), "no-plan") == "true" {
			return command(cmd, args)
		}
		for name, value := range map[string]string{"repository": check.Repository, "terraform-workspace": check.Workspace} {
			if value != "" && !cmd.Flags().Changed(name) {
				_ = cmd.Flags().Set(name, value)
			}
		}
		a.isPolicyCheck = true
		a.notices = doctor.GuardNotices()
		digest, unrecorded := check.Plan.Digest()
		err := command(cmd, args)

		// Without a result, Atlantis would let the plan be applied.
		exitsZero := a.format == report.Atlantis || (err == nil && a.code == exitPass)
		if unrecorded == nil && (exitsZero || !check.IsRunStep) {
			unrecorded = check.Plan.Record(digest)
		}
		if err != nil {
			return fmt.Errorf("%w\n(plangate %s)", err, currentVersion())
		}
		if unrecorded != nil {
			report.Notice(a.stderr, "`plangate guard` will refuse this plan, since its check cannot be recorded: "+
				a.forReader(unrecorded).Error())
		}
		return nil
	}
	return cmd
}

func (a *app) guardCommand() *cobra.Command {
	var (
		names        nameFlags
		settingsFile string
	)
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Keep Atlantis from applying a plan that was not checked",
		Long: "Keep Atlantis from applying a plan that was not checked. Make it the first step of each workflow's\n" +
			"apply stage. It prints nothing for a plan that was checked, and exits 1 for one that was not.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.guard(cmd, settingsFile) },
	}
	cmd.Flags().StringVar(&settingsFile, "settings", "", "settings file, for its overrides, advisory list and contact")
	names.add(cmd.Flags())
	return cmd
}

func (a *app) guard(cmd *cobra.Command, settingsFile string) error {
	project, ok := atlantis.CurrentProject()
	if !ok {
		return errors.New("this is a step of an Atlantis workflow, and needs the variables that Atlantis gives it")
	}
	a.isComment = true
	project.Plan.Prune(time.Now())
	cause := project.Plan.Verify()
	if cause == nil {
		return nil
	}
	standing := project.Standing()
	if standing.IsLeftOut {
		return nil
	}
	cause = errors.Join(cause, standing.Unknown)
	run, _ := soleRun(cmd, nil)
	contact := ""
	if g, err := a.gateAfterError(settingsFile); err == nil {
		g.OwnRulesElsewhere = !g.Settings.IsAdvisory(run.Workspace) || mayHaveRules(standing)
		var results []finding.Result
		results, cause = g.Unchecked(gate.Subject{Name: run.Workspace, Run: run}, cause)
		if cause == nil {
			return report.Write(a.stdout, report.Text, results, report.Options{Version: currentVersion()})
		}
		contact = g.Settings.Contact
	}
	a.code = exitFindings
	advice := "Atlantis checks no project of a pull request when one fails to plan, or is locked.\n" +
		"To get the check, comment " + text.Span(project.PlanComment()) + ", and then apply again."
	refusal := fmt.Errorf("%w\n%s", a.forReader(cause), advice)
	report.Error(a.stderr, report.Text, withContact(refusal, contact, run.Workspace))
	return nil
}

// mayHaveRules reports whether the check that did not run would have had Rego of the user's own.
func mayHaveRules(standing atlantis.Standing) bool {
	if !standing.KnowsPolicies {
		return true
	}
	policies, err := custom.Load(custom.Options{Policies: standing.Policies, AllNamespaces: true})
	return err != nil || len(policies.Help()) > 0
}
