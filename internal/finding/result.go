package finding

import "slices"

// BuiltinNamespace is the namespace of the built-in rules' results.
const BuiltinNamespace = "plangate"

// Result is what one namespace of rules found in one plan or root module.
type Result struct {
	// Name is the plan's file, the root module's folder, or "-".
	Name string
	// Part counts from 1 among the plans of a file that holds several.
	Part      int
	Namespace string
	// Workspace is the name that waivers know the root module by, if it has one.
	Workspace string
	// TerraformWorkspace is empty if it is not known.
	TerraformWorkspace string
	// Contact says whom to ask about a failure, if the settings name anyone.
	Contact string
	// Advisory is set for the built-in rules in an advisory workspace, where they stop nothing.
	Advisory bool
	// Successes counts the rules that found nothing.
	Successes int
	Findings  []Finding
	// Notices say how the check was limited. They never change the verdict.
	// Backticks enclose addresses, as in a built-in finding.
	Notices []string
	// Queries holds what users' Rego printed or traced.
	Queries []Query
}

// Query is the output of one Rego query.
type Query struct {
	Text          string
	Prints, Trace []string
}

// Count returns how many findings have the level.
func Count(results []Result, level Level) int {
	n := 0
	for _, result := range results {
		for _, f := range result.Findings {
			if f.Level == level {
				n++
			}
		}
	}
	return n
}

// BlockingWarnings counts the warnings that block under --fail-on-warn.
func BlockingWarnings(results []Result) int {
	return Count(slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Advisory }), Warn)
}

// Help describes a built-in rule, or one of a user's.
type Help struct {
	Rule  Rule  `json:"rule"`
	Level Level `json:"level"`
	// Title says in one line what the rule forbids.
	Title  string `json:"title"`
	Impact string `json:"impact"`
	Fix    string `json:"fix"`
	// NeedsPlan is set for a built-in rule that has nothing to judge in source alone.
	NeedsPlan bool `json:"needs_plan,omitzero"`
	// WrongCluster is set for a built-in rule about a layout that may send requests to another cluster.
	WrongCluster bool `json:"-"`
	// RegoName and Link are set only for a user's rule, as in a Finding.
	RegoName Rule   `json:"rego_name,omitempty"`
	Link     string `json:"link,omitempty"`
}

// IsAboutOneRun reports whether the rule judges a harmful run, and not a layout. Only a plan shows one.
func (h Help) IsAboutOneRun() bool { return h.NeedsPlan }

// Page is the address of the rule's page. It is empty if a user's rule has none.
func (h Help) Page() string {
	if h.RegoName == "" {
		return h.Rule.Page()
	}
	return h.Link
}

// Home is the project's address.
const Home = "https://github.com/plangate/plangate"

// Page is the address of a built-in rule's page in the manual.
func (r Rule) Page() string { return Home + "/blob/main/docs/rules/" + string(r) + ".md" }
