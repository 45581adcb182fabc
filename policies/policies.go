// Package policies embeds the built-in rules and the catalogue.
package policies

import "embed"

// Rules holds the shared Rego and one folder for each rule.
// Rego tests sit beside the rules and are not compiled into a check.
//
//go:embed *.rego rules
var Rules embed.FS

// Catalog holds what plangate knows about clouds, providers and modules.
//
//go:embed catalog/*.yaml
var Catalog embed.FS
