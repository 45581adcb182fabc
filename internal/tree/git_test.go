package tree

import "testing"

func TestARemotesAddressGivesTheRepositorysName(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/acme/infra.git":            "acme/infra",
		"https://user:secret@github.com/acme/infra/":   "acme/infra",
		"git@github.com:acme/infra.git":                "acme/infra",
		"work:acme/infra":                              "acme/infra",
		"ssh://git@git.example:2222/acme/team/infra":   "acme/team/infra",
		"https://acme@dev.azure.com/acme/ops/_git/net": "acme/ops/net",
		"git@ssh.dev.azure.com:v3/acme/ops/net":        "acme/ops/net",
		"https://bitbucket.example/scm/ops/net.git":    "ops/net",
		"https://github.com/scm/infra.git":             "scm/infra",
		"/srv/git/infra.git":                           "",
		"../infra":                                     "",
		"file:///srv/git/infra.git":                    "",
		`C:\git\infra`:                                 "",
		"":                                             "",
	} {
		if got := repositoryAt(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
