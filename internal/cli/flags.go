package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/flagfile"
)

const configFlag = "config-file"

// fillFlags gives each flag that the command line left out its PLANGATE_
// variable, else its CONFTEST_ variable, else its key in the file that -c names.
func fillFlags(cmd *cobra.Command) error {
	flags := cmd.Flags()
	err := fillFromEnvironment(flags, "PLANGATE_")
	config := flags.Lookup(configFlag)
	if config == nil {
		return err
	}
	err = errors.Join(err, fillFromEnvironment(flags, "CONFTEST_"))
	if err != nil || !config.Changed {
		return err
	}
	if err := fillFromFile(cmd, config.Value.String()); err != nil {
		return fmt.Errorf("%s: %w", config.Value, err)
	}
	return nil
}

func fillFromEnvironment(flags *pflag.FlagSet, prefix string) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		// Images set CONFTEST_VERSION for their own ends, and --help must not become a pass.
		if flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}
		name := prefix + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if value == "" || isForOtherCommands(flag, value) {
			return
		}
		_ = flags.SetAnnotation(flag.Name, variableAnnotation, []string{name})
		// The library's error would quote the value, which may be a secret.
		if invalid := flags.Set(flag.Name, value); invalid != nil {
			err = errors.Join(err, fmt.Errorf("%s is not a valid %s", name, flag.Value.Type()))
		}
	})
	return err
}

// variableAnnotation marks a flag whose value came from the environment.
const variableAnnotation = "variable"

func isFromVariable(flags *pflag.FlagSet, name string) bool {
	return flags.Lookup(name).Annotations[variableAnnotation] != nil
}

func fillFromFile(cmd *cobra.Command, name string) error {
	values, err := flagfile.Read(name)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// One file serves every command.
		hasFlag := func(c *cobra.Command) bool { return c.Flags().Lookup(key) != nil }
		if !slices.ContainsFunc(cmd.Root().Commands(), hasFlag) {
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

// protoFlag is the one flag of conftest's that plangate has only to refuse.
const protoFlag = "proto-file-dirs"

func addUnsupported(flags *pflag.FlagSet) {
	flags.StringSlice(protoFlag, nil, "")
	flags.Lookup(protoFlag).Hidden = true
}

func refuseUnsupported(flags *pflag.FlagSet) error {
	if flags.Changed(protoFlag) {
		return errors.New("--" + protoFlag + " is not supported; check protobuf files with conftest")
	}
	return nil
}
