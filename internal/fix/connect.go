package fix

import (
	"slices"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/text"
)

// connection is what a provider needs in place of a kubeconfig. Each field is HCL, or empty.
// Certificates and keys are in base64, as in a kubeconfig.
type connection struct {
	host, authority         string
	token, certificate, key string
	exec                    *execCommand
	// document is a whole kubeconfig, if there is one that says all of this.
	document string
	// isOptional is set if the certificates and the token may be missing from where they are read.
	isOptional bool
}

type execCommand struct {
	apiVersion, command, args, env string
	// when is the condition under which it is used. It is empty for always.
	when string
}

// connect gives a provider a connection to the cluster that its kubeconfig leads to.
func (s *site) connect() error {
	c, err := s.settings()
	if err != nil {
		return err
	}
	if err := c.checkConnectable(); err != nil {
		return err
	}
	way, err := s.wayToCluster(c)
	if err != nil {
		return err
	}
	byRole := c.provider.Arguments
	removed := slices.Concat(byRole[catalog.Kubeconfig], byRole[catalog.Context], byRole[catalog.LoadKubeconfig])
	var lines []string
	if c.takesEndpoint() {
		lines, removed = c.missingArguments(way, removed)
	} else {
		lines = []string{c.documentArgument(way)}
	}
	c.exchange(removed, lines, s.views[0].block.Name)
	return nil
}

func (c *settings) takesEndpoint() bool {
	return slices.Equal(c.provider.Arguments[catalog.Endpoint], []string{"host"})
}

func (c *settings) checkConnectable() error {
	takesDocument := c.provider.Within == "" && len(c.provider.Arguments[catalog.RawKubeconfig]) > 0
	hasRecipe := c.takesEndpoint() || takesDocument
	switch {
	case c.configs[0].Idle || !hasRecipe:
		return refuse("there is no recipe for this provider's way of connecting")
	case len(c.configs[0].ReadByHand) > 0:
		return refuse("it reads a kubeconfig in expressions of its own, which must be rewritten by hand")
	case c.has("host") && !c.isAlwaysSet(catalog.Endpoint):
		return refuse("its `host` is not always set, so a kubeconfig is one of several ways in which it connects")
	case slices.ContainsFunc(c.provider.Arguments[catalog.RawKubeconfig], c.has):
		return refuse("it is given a kubeconfig's content too")
	}
	return nil
}

// wayToCluster returns what the provider lacks. That is nothing if its own arguments are complete.
func (s *site) wayToCluster(c *settings) (connection, error) {
	if found, isWritten := s.writerOf(c); isWritten {
		return s.fromWritten(c, found)
	}
	if s.OnlyWritten {
		return connection{}, refusal("")
	}
	namesKubeconfig := slices.ContainsFunc(c.provider.Arguments[catalog.Kubeconfig], c.has)
	hasAuthority := c.has("cluster_ca_certificate") || c.has("insecure")
	isSignedIn := c.has("host") && c.hasCredential()
	own := s.targetOfHost(c)
	// With no lookup to take one from, a host with no CA is taken to have a public one.
	hasPublicAuthority := own == nil && !namesKubeconfig
	needsNoAuthority := hasAuthority || hasPublicAuthority
	if isSignedIn && needsNoAuthority {
		return connection{}, nil
	}
	found := own
	if found == nil {
		var err error
		found, err = s.findTarget(c)
		if err == nil {
			err = s.checkNoCycle(found.reference)
		}
		if err != nil {
			return connection{}, err
		}
	}
	way := connection{host: found.fill(found.recipe.Host), authority: found.fill(found.recipe.Authority)}
	if c.hasCredential() {
		s.note(text.Span(s.address) + " now connects to the cluster of " + text.Span(found.reference) + ".")
		return way, nil
	}
	return way, s.signIn(c, found, &way)
}

// missingArguments returns the lines that the provider lacks, and adds the null arguments that they replace.
func (c *settings) missingArguments(way connection, removed []string) (lines, replaced []string) {
	decoded := func(data string) string {
		if data == "" {
			return ""
		}
		return "base64decode(" + data + ")"
	}
	replaced = removed
	add := func(name, value string) {
		if value == "" || c.has(name) {
			return
		}
		if way.isOptional && name != "host" {
			value = "try(" + value + ", null)"
		}
		lines = append(lines, name+" = "+value)
		replaced = append(replaced, name)
	}
	add("host", way.host)
	if !c.has("insecure") || c.isOff("insecure") {
		add("cluster_ca_certificate", decoded(way.authority))
	}
	add("token", way.token)
	add("client_certificate", decoded(way.certificate))
	add("client_key", decoded(way.key))
	for _, name := range c.provider.Arguments[catalog.LoadKubeconfig] {
		if c.readsDefault || c.has(name) {
			lines = append(lines, name+" = false")
		}
	}
	if way.exec != nil {
		lines = append(lines, "\n"+c.execSettings(way.exec))
		replaced = append(replaced, "exec")
	}
	return lines, replaced
}

func (c *settings) isOff(name string) bool {
	found, _ := c.item(name)
	return found.value != nil && c.Text(found.value.Range()) == "false"
}

func (e *execCommand) lines(versionKey string) string {
	code := versionKey + " = " + e.apiVersion + "\ncommand = " + e.command
	if e.args != "" {
		code += "\nargs = " + e.args
	}
	if e.env != "" {
		code += "\nenv = " + e.env
	}
	return code
}

// object writes the command as a value, which is null where it is not used.
func (e *execCommand) object(versionKey string) string {
	value := "{\n" + e.lines(versionKey) + "\n}"
	if e.when == "" {
		return value
	}
	return e.when + " ? " + value + " : null"
}

func (c *settings) execSettings(e *execCommand) string {
	switch {
	case c.asObject:
		return "exec = " + e.object("api_version")
	case e.when == "":
		return block("exec")(e.lines("api_version"))
	}
	return block("dynamic", "exec")("for_each = "+e.when+" ? [1] : []", "\n"+block("content")(e.lines("api_version")))
}

// documentArgument gives a whole kubeconfig to a provider that takes nothing else.
func (c *settings) documentArgument(way connection) string {
	document := way.document
	if document == "" {
		document = way.asDocument()
	}
	if c.provider.Base64Document {
		document = "base64encode(" + document + ")"
	}
	return c.provider.Arguments[catalog.RawKubeconfig][0] + " = " + document
}

func (way connection) asDocument() string {
	var user string
	for _, field := range [][2]string{
		{"token", way.token}, {"client-certificate-data", way.certificate}, {"client-key-data", way.key},
	} {
		if field[1] != "" {
			user += field[0] + " = " + field[1] + "\n"
		}
	}
	if way.exec != nil {
		user += "exec = " + way.exec.object("apiVersion") + "\n"
	}
	return `yamlencode({
		apiVersion = "v1"
		kind = "Config"
		current-context = "main"
		contexts = [{ name = "main", context = { cluster = "main", user = "main" } }]
		clusters = [{
			name = "main"
			cluster = {
				server = ` + way.host + `
				certificate-authority-data = ` + way.authority + `
			}
		}]
		users = [{
			name = "main"
			user = {
				` + user + `}
		}]
	})`
}
