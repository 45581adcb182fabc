package report

import (
	"bufio"
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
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
	Results []sarifResult `json:"results"`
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
	RuleID       finding.Rule       `json:"ruleId"`
	RuleIndex    int                `json:"ruleIndex"`
	Level        string             `json:"level"`
	Message      sarifText          `json:"message"`
	Locations    []sarifLocation    `json:"locations"`
	Suppressions []sarifSuppression `json:"suppressions,omitempty"`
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

type sarifSuppression struct {
	Kind string `json:"kind"`
}

var (
	sarifLevels = map[finding.Level]string{finding.Fail: "error", finding.Warn: "warning", finding.Waived: "note", finding.Skipped: "note"}
	// In a SARIF message, [text](target) is a link.
	sarifLinks = strings.NewReplacer("](", `\](`)
)

func writeSARIF(w *bufio.Writer, results []finding.Result, options Options) error {
	var run sarifRun
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.URI = "plangate", options.Version, finding.Home
	for _, h := range options.Help {
		driver.Rules = append(driver.Rules, sarifRule{h.Rule, sarifText{h.Title}, sarifText{h.Impact}, sarifText{h.Fix}, h.Rule.Page()})
	}
	for _, result := range results {
		for _, f := range result.Findings {
			index := slices.IndexFunc(driver.Rules, func(r sarifRule) bool { return r.ID == f.Rule })
			if index < 0 {
				index, driver.Rules = len(driver.Rules), append(driver.Rules, sarifRule{ID: f.Rule, Short: sarifText{string(f.Rule)}})
			}
			var at sarifLocation
			at.Physical.Artifact.URI = (&url.URL{Path: filepath.ToSlash(cmp.Or(f.Position.File, result.Name))}).String()
			at.Physical.Region.StartLine = max(f.Position.Line, 1)
			r := sarifResult{RuleID: f.Rule, RuleIndex: index, Level: sarifLevels[f.Level], Message: sarifText{sarifLinks.Replace(explained(f))}, Locations: []sarifLocation{at}}
			if f.Level == finding.Waived {
				r.Suppressions = []sarifSuppression{{"external"}}
			}
			run.Results = append(run.Results, r)
		}
	}
	log := sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
	if err := json.MarshalWrite(w, log, jsontext.Multiline(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	return w.WriteByte('\n')
}
