//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/runtask/fakehcp"
	"github.com/plangate/plangate/test/rig"
)

func (b bench) planBytes(n int) []byte {
	plan, err := os.ReadFile(b.plan("modules", n))
	must(err)
	return plan
}

// perSecond does the work n times, eight at once.
func perSecond(n int, work func() error) float64 {
	var group errgroup.Group
	group.SetLimit(8)
	started := time.Now()
	for range n {
		group.Go(work)
	}
	must(group.Wait())
	return float64(n) / time.Since(started).Seconds()
}

func (b bench) opaRate() float64 {
	address := rig.FreeAddress()
	body := slices.Concat([]byte(`{"input":`), b.planBytes(500), []byte("}"))
	server := exec.Command("opa", "run", "--server", "--addr", address,
		"--skip-version-check", "--log-level", "error", baseline)
	must(server.Start())
	defer server.Process.Kill() //nolint:errcheck // It is our own process.
	must(rig.Await(rig.Answers("http://" + address + "/health")))
	return perSecond(200, func() error {
		response, err := http.Post("http://"+address+"/v1/data/main/deny", "application/json", bytes.NewReader(body))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if answer, _ := io.ReadAll(response.Body); !bytes.Contains(answer, []byte("shares its state")) {
			return fmt.Errorf("opa answered %s", answer)
		}
		return nil
	})
}

// service is the run task with its replicas.
type service struct {
	hcp      *fakehcp.Server
	replicas []*rig.Server
}

// send returns the time to the acknowledgement, and a function that waits for the verdict.
func (s service) send(plan []byte) (time.Duration, func() error) {
	run := s.hcp.NewRun(fakehcp.Spec{Plan: plan})
	started := time.Now()
	must(s.replicas[int(run.ID[0])%len(s.replicas)].Send(context.Background(), run))
	return time.Since(started), func() error {
		result, err := run.Wait(context.Background())
		if err == nil && len(result.Outcomes) == 0 {
			err = errors.New(result.Message)
		}
		return err
	}
}

func (s service) rate(n int, plan []byte) float64 {
	return perSecond(n, func() error {
		_, wait := s.send(plan)
		return wait()
	})
}

// acknowledgements sends runs at an interval, without waiting for any.
func (s service) acknowledgements(n int, interval time.Duration, plan []byte) []time.Duration {
	var group sync.WaitGroup
	times := make([]time.Duration, n)
	for i := range n {
		group.Go(func() {
			var wait func() error
			times[i], wait = s.send(plan)
			must(wait())
		})
		time.Sleep(interval)
	}
	group.Wait()
	return times
}

// memory returns the MiB of the replica that has the most, with its workers.
func (s service) memory() (most int) {
	for _, replica := range s.replicas {
		most = max(most, replica.Memory())
	}
	return most
}

func (b bench) serve() {
	var postgres rig.Postgres
	must(postgres.Start())
	defer postgres.Stop()
	opa := b.opaRate()
	fmt.Printf("`opa run --server` gave %.0f verdicts a second.\n\n", opa)
	header("Database", "Verdicts a second", "Median acknowledgement", "Burst of 400",
		"Memory after 2,000 and 10,000 runs", "Peak with 50,000 resources")
	b.serveOn("SQLite", filepath.Join(b.dir, "runs.db"), 1, opa)
	b.serveOn("Postgres, two replicas", postgres.URL, 2, opa)
}

func (b bench) serveOn(name, database string, replicas int, opa float64) {
	s := service{hcp: fakehcp.New()}
	defer s.hcp.Close()
	for range replicas {
		replica := &rig.Server{Binary: b.binary, Database: database, TFE: s.hcp.URL, Log: os.DevNull}
		must(replica.Start())
		defer func() { must(replica.Stop(syscall.SIGTERM)) }()
		s.replicas = append(s.replicas, replica)
	}
	plan := b.planBytes(500)
	rate := s.rate(1000, plan)
	steady := median(s.acknowledgements(200, time.Second/20, plan))
	burst := slices.Max(s.acknowledgements(400, 0, plan))

	small := b.planBytes(30)
	s.rate(2000, small)
	early := s.memory()
	s.rate(8000, small)
	late := s.memory()

	peak := rig.WatchMemory(s.replicas...)
	s.rate(1, b.planBytes(50_000))
	row(name, fmt.Sprintf("%.0f: %.1fx", rate, rate/opa), duration(steady), duration(burst),
		fmt.Sprintf("%d MiB, %d MiB", early, late), fmt.Sprintf("%d MiB", peak()))
}

func (b bench) audit() {
	hcp := fakehcp.New()
	defer hcp.Close()
	organization := &fakehcp.Organization{Name: "acme", Token: "token", Rate: 30}
	plan := b.planBytes(500)
	for i := range 400 {
		workspace := fakehcp.Spec{Workspace: fmt.Sprint("w", i), Plan: plan}
		organization.Workspaces = append(organization.Workspaces, workspace)
	}
	hcp.Serve(organization)
	must(os.Setenv("TFE_TOKEN", organization.Token))
	c := b.once([]string{b.binary, "audit", "--organization", organization.Name, "--tfe-url", hcp.URL})
	header("Workspaces", "Audit", "API calls", "Calls a second", "429s")
	calls := organization.Calls.Load()
	perSecond := fmt.Sprintf("%.1f", float64(calls)/c.time.Seconds())
	row("400", c.String(), fmt.Sprint(calls), perSecond, fmt.Sprint(organization.Refused.Load()))
}
