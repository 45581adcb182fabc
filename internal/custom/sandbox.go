package custom

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/version"
)

// networkBuiltins can open a connection. So can a JSON schema through $ref,
// which an empty AllowNet prevents.
var networkBuiltins = []string{"http.send", "net.lookup_ip_addr"}

// allowedBuiltins starts from the content of the capabilities file, if there is one.
func allowedBuiltins(file []byte, options Options) (*ast.Capabilities, error) {
	capabilities := ast.CapabilitiesForThisVersion()
	if options.Capabilities != "" {
		var err error
		capabilities, err = ast.LoadCapabilitiesJSON(bytes.NewReader(file))
		if err != nil {
			return nil, fmt.Errorf("load capabilities: %w", err)
		}
	}
	if !options.Network {
		capabilities.AllowNet = []string{}
		capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, func(b *ast.Builtin) bool {
			return slices.Contains(networkBuiltins, b.Name)
		})
	}
	return capabilities, nil
}

func networkHint(err error, options Options) string {
	isNamed := func(name string) bool { return strings.Contains(err.Error(), name) }
	if !options.Network && slices.ContainsFunc(networkBuiltins, isNamed) {
		return "\npolicies get no network here unless you pass --allow-network"
	}
	return ""
}

// runtimeInfo is the value of opa.runtime(). It never holds plangate's own
// variables, among which are the HMAC key and the database's password.
func runtimeInfo(withEnvironment bool) *ast.Term {
	env := ast.NewObject()
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if withEnvironment && !strings.HasPrefix(name, "PLANGATE_") {
			env.Insert(ast.StringTerm(name), ast.StringTerm(value))
		}
	}
	return ast.ObjectTerm(
		ast.Item(ast.StringTerm("env"), ast.NewTerm(env)),
		ast.Item(ast.StringTerm("version"), ast.StringTerm(version.Version)),
		ast.Item(ast.StringTerm("commit"), ast.StringTerm(version.Vcs)),
	)
}
