package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/custom"
	"github.com/plangate/plangate/internal/custom/update"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/rules"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/source"
)

// gateFlags configure the gate, with the same meaning in every command.
type gateFlags struct {
	custom.Options
	regoVersion string
	settings    string
	// sources are what --update downloads.
	sources []string
	tls     bool
	// oneOfSeveralSets lets the settings name rules that these policies lack.
	oneOfSeveralSets bool
}

func (f *gateFlags) add(flags *pflag.FlagSet) {
	f.addPolicies(flags)
	flags.BoolVar(&f.BuiltinErrors, "show-builtin-errors", false, "stop at an error in a Rego built-in function")
	flags.DurationVar(&f.Timeout, "timeout", time.Minute, "time limit of your Rego on one plan")
	flags.StringVar(&f.settings, "settings", "", "YAML file of levels, waivers and catalogue additions")
}

// catalogFlag is the one setting of the commands that trace and do not judge.
type catalogFlag struct{ settings string }

func (f *catalogFlag) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.settings, "settings", "", "YAML file of settings, for its catalogue additions")
}

// gate returns one without policies. The settings may name rules of any.
func (f *catalogFlag) gate() (*gate.Gate, error) {
	if f.settings == "" {
		return &gate.Gate{Settings: &settings.Settings{}}, nil
	}
	known, err := knownRules(nil)
	if err != nil {
		return nil, err
	}
	known.OtherSets = true
	loaded, err := settings.Load(f.settings, known)
	return &gate.Gate{Settings: loaded, OwnRulesElsewhere: true}, err
}

// addPolicies adds the flags that compiling the policies needs.
func (f *gateFlags) addPolicies(flags *pflag.FlagSet) {
	f.Network = true
	f.Environment = true
	flags.StringSliceVarP(&f.Policies, "policy", "p", nil, "folder, file or OPA bundle of your own Rego (repeatable)")
	flags.StringSliceVarP(&f.Data, "data", "d", nil, "folder or file of JSON or YAML data for your Rego (repeatable)")
	flags.StringSliceVarP(&f.Namespaces, "namespace", "n", []string{"main"},
		"package of your Rego to evaluate; * is a wildcard")
	flags.BoolVar(&f.AllNamespaces, "all-namespaces", false, "evaluate every package of your Rego")
	flags.StringVar(&f.regoVersion, "rego-version", "v1", "syntax of your Rego: v0 or v1")
	flags.StringVar(&f.Capabilities, "capabilities", "", "OPA capabilities file that limits your Rego")
	flags.BoolVar(&f.Strict, "strict", false, "compile your Rego in strict mode")
}

// addConftest adds what only the commands that stand in for conftest have.
func (f *gateFlags) addConftest(flags *pflag.FlagSet) {
	flags.StringP(configFlag, "c", "", "conftest.toml, .yaml or .json file of flag values")
	flags.BoolVar(&f.Trace, "trace", false, "print the trace of your Rego")
	addUnsupported(flags)
}

func (f *gateFlags) addUpdate(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&f.sources, "update", "u", nil,
		"path, or git, HTTPS or OCI address, of policies to download into the first policy folder (repeatable)")
	flags.BoolVar(&f.tls, "tls", true, "use HTTPS to reach an OCI registry")
}

const defaultPolicyFolder = "policy"

// useWorkingDirectory follows conftest's defaults as far as that is safe. The
// working directory is the code under review, so it cannot configure the gate.
func (f *gateFlags) useWorkingDirectory(flags *pflag.FlagSet) error {
	if len(f.Policies) > 0 {
		return nil
	}
	for _, name := range []string{"conftest.toml", "conftest.yaml", "conftest.yml", "conftest.json"} {
		if _, err := os.Stat(name); err == nil && !flags.Changed(configFlag) {
			return fmt.Errorf("%[1]s is here, and plangate reads it only when told to; "+
				"pass `-c %[1]s`, or name the policies with -p", name)
		}
	}
	if len(f.sources) > 0 || isPolicyFolder(defaultPolicyFolder) {
		f.Policies = []string{defaultPolicyFolder}
	}
	return nil
}

// isPolicyFolder is false for a folder of other things, such as IAM policies.
// An empty one counts, since it may be a volume that failed to mount.
func isPolicyFolder(dir string) bool {
	entries := 0
	hasRego := false
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		entries++
		hasRego = hasRego || strings.HasSuffix(name, ".rego")
		return err
	})
	isEmpty := err == nil && entries == 1
	return hasRego || isEmpty
}

func (f *gateFlags) options() (custom.Options, error) {
	options := f.Options
	switch strings.ToLower(f.regoVersion) {
	case "v0":
		options.RegoVersion = ast.RegoV0
	case "v1":
		options.RegoVersion = ast.RegoV1
	default:
		return options, fmt.Errorf("--rego-version is %q; it must be v0 or v1", f.regoVersion)
	}
	help, err := rules.Help()
	options.Reserved = settings.Known{Builtin: help}.Reserved()
	return options, err
}

// policies returns nil when there are none.
func (f *gateFlags) policies(ctx context.Context, flags *pflag.FlagSet) (*custom.Policies, error) {
	if len(f.Policies) == 0 {
		for _, name := range []string{"namespace", "data", "update"} {
			if flags.Changed(name) {
				return nil, fmt.Errorf("--%s is given, but there are no policies; name their folder with -p", name)
			}
		}
		return nil, nil
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	unlock, err := f.lockPolicies(ctx, flags, &options)
	defer unlock()
	if err != nil {
		return nil, err
	}
	return custom.Load(options)
}

// lockPolicies runs --update, and keeps other checks from changing the policy
// folders until unlock is called.
func (f *gateFlags) lockPolicies(
	ctx context.Context, flags *pflag.FlagSet, options *custom.Options,
) (unlock func(), err error) {
	var folders []update.Folder
	unlock = func() {
		for _, folder := range folders {
			_ = folder.Close()
		}
	}
	updates := flags.Changed("update")
	if updates {
		folder, err := f.update(ctx, flags)
		if err != nil {
			return unlock, err
		}
		folders = append(folders, folder)
		if folder.Overflow != "" {
			options.Policies = append(slices.Clip(options.Policies), folder.Overflow)
		}
	}
	for _, dir := range f.Policies {
		// Atlantis's manual names the folder twice, and a second lock would wait for the first.
		if updates && isSameFile(dir, f.Policies[0]) {
			continue
		}
		folder, err := update.Open(ctx, dir)
		if err != nil {
			return unlock, err
		}
		folders = append(folders, folder)
	}
	return unlock, nil
}

func (f *gateFlags) update(ctx context.Context, flags *pflag.FlagSet) (update.Folder, error) {
	if len(f.sources) == 0 {
		return update.Folder{}, errors.New("--update is empty; if it comes from a variable, check that the variable is set")
	}
	if info, err := os.Stat(f.Policies[0]); err == nil && !info.IsDir() {
		return update.Folder{}, errors.New("--update downloads into the first path that -p names, which must be a folder")
	}
	var options update.Options
	if flags.Changed("tls") {
		options.TLS = &f.tls
	}
	files, err := update.Download(ctx, f.sources, options)
	if err != nil {
		return update.Folder{}, err
	}
	return update.Install(ctx, f.Policies[0], files)
}

func knownRules(policies *custom.Policies) (settings.Known, error) {
	help, err := rules.Help()
	known := settings.Known{Builtin: help, CheckStub: source.CheckStub}
	if policies != nil {
		known.Custom = policies.Defined()
	}
	return known, err
}

func (f *gateFlags) gate(ctx context.Context, flags *pflag.FlagSet) (*gate.Gate, error) {
	rules.Prepare()
	policies, err := f.policies(ctx, flags)
	g := &gate.Gate{Policies: policies, Settings: &settings.Settings{}}
	if err != nil || !flags.Changed("settings") {
		return g, err
	}
	known, err := knownRules(policies)
	if err != nil {
		return g, err
	}
	known.OtherSets = f.oneOfSeveralSets && policies != nil
	g.Settings, err = settings.Load(f.settings, known)
	return g, err
}
