package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/internal/finding"
	"github.com/plangate/plangate/internal/gate"
	"github.com/plangate/plangate/internal/settings"
	"github.com/plangate/plangate/internal/task"
	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/worker"
)

// taskFlags say how the run task checks a run, in serve and in simulate.
type taskFlags struct {
	gateFlags
	memoryLimit  string
	checkTimeout time.Duration
}

func (f *taskFlags) add(flags *pflag.FlagSet) {
	f.gateFlags.add(flags)
	flags.BoolVar(&f.Network, "allow-network", false, "let your Rego use http.send and DNS")
	flags.BoolVar(&f.Environment, "allow-env", false, "let your Rego read the environment, except PLANGATE_* variables")
	flags.StringVar(&f.memoryLimit, "memory-limit", "",
		"memory for the server and its workers together, such as 2GiB (default: the container's limit, else 1GiB)")
	flags.DurationVar(&f.checkTimeout, "check-timeout", time.Minute,
		"time limit of one check; with your own Rego, --timeout is added to it")
}

// startWorkers starts the processes that check runs, and fills in the parts of the
// server's configuration that concern them.
func (f *taskFlags) startWorkers(
	ctx context.Context, flags *pflag.FlagSet, config *runtask.Config,
) (*worker.Pool, error) {
	limits, err := f.limits()
	if err != nil {
		return nil, err
	}
	g, err := f.gate(ctx, flags)
	if err != nil {
		return nil, err
	}
	config.Registry = prometheus.NewRegistry()
	current, err := f.followSettings(ctx, g, config)
	if err != nil {
		return nil, err
	}
	setup, err := workerSetup(g.Policies)
	if err != nil {
		return nil, err
	}
	hasOwnRules := g.HasOwnRules()
	// The parent compiled the policies only to check the settings against them.
	debug.FreeOSMemory()
	pool, err := worker.Start(ctx, worker.Options{
		Args:     []string{workerCommandName},
		Env:      f.workerEnvironment(),
		Config:   setup,
		Settings: func() []byte { return current().Content() },
		Limits:   limits,
		Logger:   config.Logger,
		Registry: config.Registry,
	})
	if err != nil {
		return nil, err
	}
	debug.SetMemoryLimit(limits.ParentHeap)
	config.DownloadBytes = limits.Downloads
	config.Version = currentVersion()
	config.Check = pool.Check
	config.Unchecked = func(run runtask.Details, cause error) runtask.Verdict {
		return task.Unchecked(&gate.Gate{Settings: current(), OwnRulesElsewhere: hasOwnRules}, run, cause)
	}
	return pool, nil
}

func (f *taskFlags) limits() (worker.Limits, error) {
	if f.checkTimeout <= 0 {
		return worker.Limits{}, fmt.Errorf("--check-timeout is %s; it must be more than zero", f.checkTimeout)
	}
	checkTime := f.checkTimeout
	if len(f.Policies) > 0 {
		checkTime += f.Timeout
	}
	memory, err := f.memory()
	return worker.NewLimits(memory, runtime.GOMAXPROCS(0), checkTime), err
}

func (f *taskFlags) memory() (int64, error) {
	const defaultBytes = 1 << 30
	if f.memoryLimit == "" {
		if container, err := memlimit.FromCgroup(); err == nil {
			return max(int64(container), worker.MinMemory), nil
		}
		return defaultBytes, nil
	}
	bytes, err := humanize.ParseBytes(f.memoryLimit)
	if err != nil || bytes < worker.MinMemory || bytes > math.MaxInt64 {
		return 0, fmt.Errorf("--memory-limit is %q; it must be a size of %s or more, such as 2GiB",
			f.memoryLimit, humanize.IBytes(worker.MinMemory))
	}
	return int64(bytes), nil
}

// Variables that a worker needs for Go's runtime, and for a policy's http.send.
var (
	runtimeVariables = []string{"GOMAXPROCS", "GOGC", "GODEBUG", "TZ", "ZONEINFO"}
	networkVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}
)

// workerEnvironment never holds plangate's own variables, among which are the HMAC
// key and the database's password.
func (f *taskFlags) workerEnvironment() []string {
	var env []string
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		needed := slices.Contains(runtimeVariables, name) || (f.Network && slices.Contains(networkVariables, name))
		allowed := f.Environment && !strings.HasPrefix(name, "PLANGATE_")
		if needed || allowed {
			env = append(env, pair)
		}
	}
	return env
}

// followSettings returns a function that gives the settings in force.
func (f *taskFlags) followSettings(
	ctx context.Context, g *gate.Gate, config *runtask.Config,
) (func() *settings.Settings, error) {
	if f.settings == "" {
		return func() *settings.Settings { return &settings.Settings{} }, nil
	}
	known, err := knownRules(g.Policies)
	if err != nil {
		return nil, err
	}
	watcher, err := settings.Watch(f.settings, known)
	if err != nil {
		return nil, err
	}
	broken := promauto.With(config.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "plangate_settings_broken",
		Help: "Whether the settings file was refused, so that its last good content is in force.",
	})
	log := config.Logger
	logRefusals := func() {
		for _, override := range watcher.Current().Overrides {
			if override.StatusAt(time.Now()) == finding.Refused {
				log.Error("refusing an override", "error", override.Refusal())
			}
		}
	}
	logRefusals()
	go watcher.Run(ctx, time.Second, func(err error) {
		if err != nil {
			broken.Set(1)
			log.Error("keeping the last good settings", "error", err)
			return
		}
		broken.Set(0)
		log.Info("settings reloaded", "settings", watcher.Current().Digest())
		logRefusals()
	})
	return watcher.Current, nil
}
