package download

import (
	"regexp"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/source"
)

// alias is an entry of a module's configuration_aliases.
type alias struct{ providerSource, localName, name string }

var missingAlias = regexp.MustCompile(`for\s+provider\s+(\S+),\s+with\s+the\s+local\s+name\s+"([\w-]+)\.([\w-]+)"`)

// missingAliases finds the aliases that the program's errors ask a call to pass.
func missingAliases(output string) []alias {
	var aliases []alias
	for _, match := range missingAlias.FindAllStringSubmatch(output, -1) {
		aliases = append(aliases, alias{providerSource: match[1], localName: match[2], name: match[3]})
	}
	return aliases
}

// caller returns a root module that does nothing but call the module, with a default provider for each alias.
func caller(module source.Remote, aliases []alias) []byte {
	file := hclwrite.NewEmptyFile()
	required := file.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("required_providers", nil).Body()
	var passed []hclwrite.ObjectAttrTokens
	for _, a := range aliases {
		requirement := cty.ObjectVal(map[string]cty.Value{"source": cty.StringVal(a.providerSource)})
		required.SetAttributeValue(a.localName, requirement)
		passed = append(passed, hclwrite.ObjectAttrTokens{
			Name:  hclwrite.TokensForIdentifier(a.localName + "." + a.name),
			Value: hclwrite.TokensForIdentifier(a.localName),
		})
	}
	call := file.Body().AppendNewBlock("module", []string{source.FetchedCall}).Body()
	call.SetAttributeValue("source", cty.StringVal(module.Source))
	if module.Version != "" {
		call.SetAttributeValue("version", cty.StringVal(module.Version))
	}
	if len(passed) > 0 {
		call.SetAttributeRaw("providers", hclwrite.TokensForObject(passed))
	}
	return file.Bytes()
}
