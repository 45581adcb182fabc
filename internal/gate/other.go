package gate

import (
	"context"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/finding"
)

// OtherFile is an input that is no plan. Only users' policies see it.
type OtherFile struct {
	Format  custom.Format
	Content []byte
}

// documents does not parse a file that no policy would read.
func (g *Gate) documents(file *OtherFile) ([]ast.Value, error) {
	if g.Policies == nil || len(g.Policies.Help()) == 0 {
		return nil, nil
	}
	return file.Format.Documents(file.Content)
}

// checkOther gives one result for each namespace, however many documents the
// file has, as conftest does.
func (g *Gate) checkOther(ctx context.Context, subject Subject) ([]finding.Result, error) {
	documents, err := g.documents(subject.Other)
	if err != nil {
		return nil, err
	}
	var results []finding.Result
	for _, document := range documents {
		found, err := g.custom(ctx, subject, inspection{input: document})
		if err != nil {
			return nil, err
		}
		if results == nil {
			results = found
			continue
		}
		for i, more := range found {
			results[i].Successes += more.Successes
			results[i].Findings = append(results[i].Findings, more.Findings...)
			results[i].Queries = append(results[i].Queries, more.Queries...)
		}
	}
	return results, nil
}
