// Command plangate is a policy gate for Terraform and OpenTofu.
package main

import (
	"os"

	"github.com/plangate/plangate/internal/cli"
	_ "github.com/plangate/plangate/internal/collector"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
