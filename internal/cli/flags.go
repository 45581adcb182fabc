package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/internal/text"
)

const configFlag = "config-file"

// fillFlags gives each flag that the command line left out its PLANGATE_
// variable, else its CONFTEST_ variable, else its key in the file that -c names.
func fillFlags(cmd *cobra.Command) error {
	flags := cmd.Flags()
	prefixes := []string{"PLANGATE_"}
	if flags.Lookup(configFlag) != nil {
		prefixes = append(prefixes, "CONFTEST_")
	}
	var err error
	for _, prefix := range prefixes {
		flags.VisitAll(func(flag *pflag.Flag) {
			name := prefix + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
			// Images set CONFTEST_VERSION for their own ends, and --help must not become a pass.
			if value := os.Getenv(name); value != "" && !flag.Changed && flag.Name != "help" && flag.Name != "version" && flags.Set(flag.Name, value) != nil {
				err = errors.Join(err, fmt.Errorf("%s is not a valid %s", name, flag.Value.Type()))
			}
		})
	}
	if config := flags.Lookup(configFlag); err == nil && config != nil && config.Changed {
		if err := fillFromFile(cmd, config.Value.String()); err != nil {
			return fmt.Errorf("%s: %w", config.Value, err)
		}
	}
	return err
}

func fillFromFile(cmd *cobra.Command, name string) error {
	content, err := os.ReadFile(name)
	if err == nil {
		content, err = text.Decode(content)
	}
	if err != nil {
		return err
	}
	var values map[string]any
	if strings.EqualFold(filepath.Ext(name), ".toml") {
		err = toml.Unmarshal(content, &values)
	} else {
		err = yaml.Unmarshal(content, &values)
	}
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// One file serves every command.
		if !slices.ContainsFunc(cmd.Root().Commands(), func(c *cobra.Command) bool { return c.Flags().Lookup(key) != nil }) {
			return fmt.Errorf("there is no flag %q", key)
		}
		if flag := cmd.Flags().Lookup(key); flag == nil || flag.Changed {
			continue
		}
		list, ok := values[key].([]any)
		if !ok {
			list = []any{values[key]}
		}
		for _, value := range list {
			if err := cmd.Flags().Set(key, fmt.Sprint(value)); err != nil {
				return err
			}
		}
	}
	return nil
}

// unsupported holds conftest's flags that plangate refuses, with the way out.
var unsupported = map[string]string{
	"update":          "fetch the policies first, with `conftest pull` or git, and name their folder with -p",
	"proto-file-dirs": "plangate reads only Terraform plans; check other files with conftest",
}

func addUnsupported(flags *pflag.FlagSet) {
	flags.StringSliceP("update", "u", nil, "")
	flags.StringSlice("proto-file-dirs", nil, "")
	flags.Bool("tls", true, "")
	for _, name := range []string{"update", "proto-file-dirs", "tls"} {
		flags.Lookup(name).Hidden = true
	}
}

func refuseUnsupported(flags *pflag.FlagSet) error {
	for _, name := range slices.Sorted(maps.Keys(unsupported)) {
		if flags.Changed(name) {
			return fmt.Errorf("--%s is not supported; %s", name, unsupported[name])
		}
	}
	return nil
}
