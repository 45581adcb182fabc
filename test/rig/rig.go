// Package rig runs the real plangate binary, and a real Postgres, on loopback.
// The fault tests and the benchmarks share it.
package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/plangate/plangate/runtask/fakehcp"
)

// Key is the HMAC key of the servers that are started here.
const Key = "the-key-of-the-servers-in-the-rig"

// Build compiles plangate into the folder as a release would.
func Build(dir string) (string, error) {
	// The product's own module decides the versions of its libraries.
	top, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/plangate/plangate").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	binary := filepath.Join(dir, "plangate")
	build := exec.Command("go", "build", "-o", binary, "./cmd/plangate")
	build.Dir = strings.TrimSpace(string(top))
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build: %w\n%s", err, out)
	}
	return binary, nil
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Await calls the check until it succeeds, for two minutes at most.
func Await(check func() error) error {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Answers returns a check that the URL answers 200.
func Answers(url string) func() error {
	return func() error {
		response, err := http.Get(url)
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			err = errors.New(response.Status)
		}
		return errors.Join(err, response.Body.Close())
	}
}

// Server is one replica of plangate serve.
type Server struct {
	Binary, Database, TFE string
	// Log is the file that its output is appended to.
	Log     string
	Address string
	// Args are more flags.
	Args    []string
	Process *exec.Cmd
}

// Start starts the server, on the address that it had before if any.
func (s *Server) Start() error {
	if s.Address == "" {
		s.Address = FreeAddress()
	}
	log, err := os.OpenFile(s.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	args := []string{"serve", "--listen", s.Address, "--tfe-url", s.TFE, "--database", s.Database}
	s.Process = exec.Command(s.Binary, append(args, s.Args...)...)
	s.Process.Env = append(os.Environ(), "PLANGATE_HMAC_KEY="+Key)
	s.Process.Stdout = log
	s.Process.Stderr = log
	if err := s.Process.Start(); err != nil {
		return err
	}
	return Await(Answers("http://" + s.Address + "/readyz"))
}

// Stop sends the signal and waits for the process to end.
func (s *Server) Stop(signal syscall.Signal) error {
	return errors.Join(s.Process.Process.Signal(signal), s.Process.Wait())
}

// Send posts the run once.
func (s *Server) Send(ctx context.Context, run *fakehcp.Run) error {
	status, err := fakehcp.Post(ctx, "http://"+s.Address+"/runtask", Key, run.Payload())
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("the request got status %d", status)
	}
	return err
}
