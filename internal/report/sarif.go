package report

import (
	"bufio"
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/plangate/plangate/internal/finding"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version,omitempty"`
			URI     string      `json:"informationUri"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations,omitempty"`
	Results     []sarifResult     `json:"results"`
}

// sarifInvocation is written only to say that a root could not be checked, or
// that an override let something through.
type sarifInvocation struct {
	Successful    bool                `json:"executionSuccessful"`
	Notifications []sarifNotification `json:"toolExecutionNotifications"`
}

type sarifNotification struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID      finding.Rule `json:"id"`
	Short   sarifText    `json:"shortDescription"`
	Full    sarifText    `json:"fullDescription,omitzero"`
	Help    sarifText    `json:"help,omitzero"`
	HelpURI string       `json:"helpUri,omitempty"`
}

type sarifResult struct {
	RuleID    finding.Rule    `json:"ruleId"`
	RuleIndex int             `json:"ruleIndex"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations"`
	Fixes     []sarifFix      `json:"fixes,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// sarifLevels has no waived findings. GitHub ignores SARIF's suppressions, and
// would open an alert for each.
var sarifLevels = map[finding.Level]string{finding.Fail: "error", finding.Warn: "warning"}

// In a SARIF message, [text](target) is a link.
var sarifLinks = strings.NewReplacer("](", `\](`)

func writeSARIF(w *bufio.Writer, results []finding.Result, options Options) error {
	var run sarifRun
	driver := &run.Tool.Driver
	driver.Name = "plangate"
	driver.Version = options.Version
	driver.URI = finding.Home
	indexes := map[finding.Rule]int{}
	describe := func(h finding.Help) {
		if _, isDescribed := indexes[h.Rule]; !isDescribed {
			indexes[h.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, sarifRuleOf(h))
		}
	}
	for _, h := range options.Help {
		describe(h)
	}
	for result, f := range byLevel(results) {
		level, isAlert := sarifLevels[f.Level]
		if !isAlert {
			continue
		}
		describe(helpOf(f))
		run.Results = append(run.Results, sarifResult{
			RuleID:    f.Rule,
			RuleIndex: indexes[f.Rule],
			Level:     level,
			Message:   sarifText{sarifLinks.Replace(explained(f))},
			Locations: []sarifLocation{sarifLocationOf(f, result)},
			Fixes:     sarifFixes(f.Edits),
		})
	}
	run.Invocations = sarifInvocations(results, options.Unchecked)
	log := sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
	if err := json.MarshalWrite(w, log, jsontext.Multiline(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	return w.WriteByte('\n')
}

func sarifInvocations(results []finding.Result, unchecked error) []sarifInvocation {
	invocation := sarifInvocation{Successful: unchecked == nil}
	notify := func(level, message string) {
		notification := sarifNotification{Level: level, Message: sarifText{sarifLinks.Replace(message)}}
		invocation.Notifications = append(invocation.Notifications, notification)
	}
	if unchecked != nil {
		notify("error", unchecked.Error())
	}
	for _, f := range byLevel(results) {
		if f.Override != nil {
			notify("warning", explained(f))
		}
	}
	if len(invocation.Notifications) == 0 {
		return nil
	}
	return []sarifInvocation{invocation}
}

// helpOf describes a rule from one of its findings.
func helpOf(f finding.Finding) finding.Help {
	h := finding.Help{Rule: f.Rule, Title: f.Title, Impact: f.Impact, Fix: f.Fix, Link: f.Link}
	if !f.Builtin {
		h.RegoName = cmp.Or(f.RegoName, f.Rule)
	}
	return h
}

func sarifRuleOf(h finding.Help) sarifRule {
	page, _ := webAddress(h.Page())
	return sarifRule{
		ID:      h.Rule,
		Short:   sarifText{cmp.Or(h.Title, string(h.Rule))},
		Full:    sarifText{h.Impact},
		Help:    sarifText{h.Fix},
		HelpURI: page,
	}
}

func sarifLocationOf(f finding.Finding, result finding.Result) sarifLocation {
	var at sarifLocation
	file := url.URL{Path: filepath.ToSlash(cmp.Or(f.Position.File, result.Name))}
	at.Physical.Artifact.URI = file.String()
	at.Physical.Region.StartLine = max(f.Position.Line, 1)
	return at
}
