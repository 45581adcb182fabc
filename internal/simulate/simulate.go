// Package simulate takes a root module through the run task's server, with a
// local stand-in for HCP Terraform.
package simulate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/runtask"
	"github.com/plangate/plangate/runtask/fakehcp"
)

// Stage is what the run's page would show for one stage.
type Stage struct {
	Name runtask.Stage
	fakehcp.Result
}

// Failed reports whether the stage would stop a run.
func (s Stage) Failed() bool { return s.Status != "passed" }

// Run sends the run to a server at pre_plan and, if it has a plan, at post_plan.
// The configuration need only say how to check runs.
func Run(ctx context.Context, config runtask.Config, run fakehcp.Spec) ([]Stage, error) {
	dir, err := os.MkdirTemp("", "plangate-simulate")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	api := fakehcp.New()
	defer api.Close()
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()

	key := rand.Text() + rand.Text()
	config.Keys = []string{key}
	config.Database = filepath.Join(dir, "runs.db")
	config.MaxQueue = 10
	config.Drain = time.Second
	config.Transport = &http.Transport{}
	if config.Origins, err = hcp.ParseOrigins([]string{api.URL}); err != nil {
		return nil, err
	}
	server, err := runtask.New(ctx, config)
	if err != nil {
		return nil, err
	}

	ctx, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stop()
		served <- server.Serve(ctx, listener)
	}()
	stages, err := sender{api: api, url: "http://" + listener.Addr().String() + "/runtask", key: key}.send(ctx, run)
	stop()
	return stages, errors.Join(err, <-served)
}

// sender plays HCP Terraform.
type sender struct {
	api      *fakehcp.Server
	url, key string
}

func (s sender) send(ctx context.Context, spec fakehcp.Spec) ([]Stage, error) {
	names := []runtask.Stage{runtask.PrePlan}
	if spec.Plan != nil {
		names = append(names, runtask.PostPlan)
	}
	var stages []Stage
	for _, name := range names {
		spec.Stage = string(name)
		run := s.api.NewRun(spec)
		status, err := fakehcp.Post(ctx, s.url, s.key, run.Payload())
		if err != nil {
			return nil, err
		}
		if status != http.StatusOK {
			return nil, fmt.Errorf("the server answered the %s request with status %d", name, status)
		}
		result, err := run.Wait(ctx)
		if err != nil {
			return nil, err
		}
		stages = append(stages, Stage{Name: name, Result: result})
	}
	return stages, nil
}
