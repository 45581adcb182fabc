package cli

import "github.com/spf13/cobra"

func (a *app) auditCommand() *cobra.Command { return &cobra.Command{Use: "audit"} }
func (a *app) splitCommand() *cobra.Command { return &cobra.Command{Use: "split"} }
