// Command plangate is a policy gate for Terraform and OpenTofu.
package main

import (
	"os"

	"github.com/plangate/plangate/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
