package runtask

import (
	"log/slog"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/runtask/queue"
)

// Record is what the log keeps of a verdict, beside its outcomes' IDs and
// addresses. It is neither stored nor sent.
type Record struct {
	// Cause says why the run could not be checked.
	Cause string
	// Settings is a digest of the settings that were in force.
	Settings string
	Waivers  []Waiver
	// Override is nil unless one let the run through.
	Override *Override
}

// Waiver is one that covered a finding.
type Waiver struct {
	Rule    string `json:"rule"`
	Owner   string `json:"owner"`
	Reason  string `json:"reason"`
	Expires string `json:"expires,omitempty"`
	// Line is its place in the settings file.
	Line int `json:"line"`
}

// Override is an operator's permission for a workspace's runs to pass.
type Override struct {
	Owner  string    `json:"owner"`
	Reason string    `json:"reason"`
	Until  time.Time `json:"until"`
}

type recordedFinding struct {
	Rule    string `json:"rule"`
	Level   Level  `json:"level"`
	Address string `json:"address,omitempty"`
}

// record writes the one decision record of a verdict. It leaves out the
// findings' text, in which a user's policy may have put values from the plan.
func (s *Server) record(log *slog.Logger, run queue.Run, r *request, verdict Verdict) {
	const maxAddress = 500
	counts := map[Level]map[string]int{Error: {}, Warning: {}, Info: {}}
	findings := []recordedFinding{}
	for _, o := range verdict.Outcomes {
		counts[o.Level][o.ID]++
		s.metrics.findings.WithLabelValues(o.ID, string(o.Level)).Inc()
		if len(findings) < maxOutcomes {
			findings = append(findings, recordedFinding{o.ID, o.Level, text.Clip(o.Address, maxAddress)})
		}
	}
	record := verdict.Record
	result := string(verdict.status())
	if record.Cause != "" {
		log = log.With("cause", record.Cause)
		if !verdict.Passed {
			result = "unchecked"
		}
	}
	if record.Override != nil {
		log = log.With("override", record.Override)
		s.metrics.overrides.Inc()
	}
	s.metrics.verdicts.WithLabelValues(stageLabel(r.Stage), result).Inc()
	log.Info("decision", "verdict", result,
		"failures", counts[Error], "warnings", counts[Warning], "waived", counts[Info],
		"findings", findings, "waivers", append([]Waiver{}, record.Waivers...),
		"url", r.RunURL, "commit", r.Commit(), "commit_url", r.CommitURL,
		"version", s.Version, "settings", record.Settings,
		"seconds", time.Since(run.Accepted).Seconds())
}

// stageLabel keeps a metric's label values few.
func stageLabel(stage Stage) string {
	if slices.Contains(stages, stage) {
		return string(stage)
	}
	return "unknown"
}
