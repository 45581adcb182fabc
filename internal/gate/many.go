package gate

import (
	"context"
	"errors"
	"iter"
	"runtime"

	"github.com/plangate/plangate/internal/collector"
	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/parallel"
	"github.com/plangate/plangate/internal/repo"
)

// Outcome is the results of one subject's check, or else the reason why there are none.
type Outcome struct {
	Subject Subject
	Results []finding.Result
	Err     error
}

// smallestBatch is the number of subjects from which time matters more than memory.
const smallestBatch = 50

// CheckAll checks every subject, whatever became of the others, and returns the outcomes
// in order. It calls done, unless that is nil, after each and from any goroutine.
func (g *Gate) CheckAll(ctx context.Context, subjects iter.Seq2[Subject, error], done func()) []*Outcome {
	var outcomes []*Outcome
	pool := parallel.NewPool(runtime.GOMAXPROCS(0))
	defer pool.Wait()
	for subject, err := range subjects {
		o := &Outcome{Subject: subject, Err: err}
		outcomes = append(outcomes, o)
		if len(outcomes) == smallestBatch {
			collector.ExpectBatch()
		}
		check := func() {
			g.complete(ctx, o)
			if done != nil {
				done()
			}
		}
		// A plan's file is open only during its turn, and one large plan keeps the cores busy.
		if subject.Plan != nil || subject.Other != nil {
			check()
		} else {
			pool.Go(check)
		}
	}
	return outcomes
}

func (g *Gate) complete(ctx context.Context, o *Outcome) {
	unaffected, isUnaffected := errors.AsType[*repo.Unaffected](o.Err)
	switch {
	case isUnaffected:
		const notice = "No root module that is checked reads this file."
		o.Results = []finding.Result{{Name: unaffected.File, Namespace: finding.BuiltinNamespace, Notices: []string{notice}}}
		o.Err = nil
	case o.Err == nil:
		o.Results, o.Err = g.Check(ctx, o.Subject)
	}
	// The outcomes of many large files are kept together.
	o.Subject.Plan = nil
	o.Subject.Other = nil
}

// Join returns all the results, and an error that names each subject which could not be checked.
func Join(outcomes []*Outcome) (results []finding.Result, unchecked error) {
	var causes []error
	for _, o := range outcomes {
		results = append(results, o.Results...)
		if o.Err != nil {
			causes = append(causes, o.Subject.Wrap(o.Err))
		}
	}
	return results, errors.Join(causes...)
}
