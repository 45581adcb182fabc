package runtask

import (
	"log/slog"
	"slices"
	"time"

	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/runtask/queue"
)

// Record is what the log keeps of a verdict. It is neither stored nor sent.
type Record struct {
	// Cause says why the run could not be checked.
	Cause string
	// Settings is a digest of the settings that were in force.
	Settings string
	Waivers  []Waiver
	// Override is nil unless one let the run through.
	Override *Override
	// WillBlock is set if the run would fail, were its workspace not advisory in the settings.
	WillBlock bool
	// Counts and Findings are filled in by Fit, before it drops any outcome.
	Counts   map[Level]map[string]int
	Findings []RecordedFinding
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

// RecordedFinding is an outcome without its text, in which a user's policy may have
// put values from the plan.
type RecordedFinding struct {
	Rule    string `json:"rule"`
	Level   Level  `json:"level"`
	Address string `json:"address,omitempty"`
}

func (r *Record) addOutcomes(outcomes []Outcome) {
	const maxAddress = 500
	r.Counts = map[Level]map[string]int{Error: {}, Warning: {}, Info: {}}
	for _, o := range outcomes {
		r.Counts[o.Level][o.ID]++
		if len(r.Findings) < maxOutcomes {
			address := text.Clip(o.Address, maxAddress)
			r.Findings = append(r.Findings, RecordedFinding{Rule: o.ID, Level: o.Level, Address: address})
		}
	}
}

// record writes the one decision record of a verdict.
func (s *Server) record(log *slog.Logger, run queue.Run, r *request, verdict Verdict) {
	record := verdict.Record
	counts := record.Counts
	for level, rules := range counts {
		for rule, n := range rules {
			s.metrics.findings.WithLabelValues(rule, string(level)).Add(float64(n))
		}
	}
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
	if record.WillBlock {
		log = log.With("will_block", true)
	}
	s.metrics.verdicts.WithLabelValues(stageLabel(r.Stage), result).Inc()
	log.Info("decision", "verdict", result,
		"failures", counts[Error], "warnings", counts[Warning], "waived", counts[Info],
		"findings", append([]RecordedFinding{}, record.Findings...), "waivers", append([]Waiver{}, record.Waivers...),
		"enforcement", r.Enforcement, "speculative", r.Speculative, "author", r.Author, "pull_request", r.PullRequestURL,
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
