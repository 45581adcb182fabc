package gate

import (
	"github.com/plangate/plangate/internal/addr"
	"github.com/plangate/plangate/internal/merge"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/internal/trace"
)

// someOf names the first few addresses, and counts the rest. An empty one is the root module.
func someOf[Address string | addr.Module](addresses []Address) string {
	return text.Some(addresses, 3, func(address string) string {
		if address == "" {
			return "the root module"
		}
		return text.Span(address)
	})
}

// mergeNotices say which modules were judged without their source.
func mergeNotices(report merge.Report) []string {
	const start = "Judged from the plan alone, since the source "
	var notices []string
	if len(report.Differing) > 0 {
		notices = append(notices, start+"does not match the plan: "+someOf(report.Differing)+".")
	}
	if len(report.Absent) > 0 {
		notices = append(notices, start+"is not there: "+someOf(report.Absent)+".")
	}
	return notices
}

// unreadNotices name the unread modules of a root whose verdict does not hang on them.
func unreadNotices(facts *trace.Facts) []string {
	var addresses []string
	for _, module := range facts.UnseenModules {
		addresses = append(addresses, module.Address)
	}
	if len(addresses) == 0 {
		return nil
	}
	const opening = "These modules were not read, and nothing suggests that the verdict hangs on them: "
	return []string{opening + someOf(addresses) + "."}
}
