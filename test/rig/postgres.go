//go:build unix

package rig

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// Postgres is a database server with durable commits.
type Postgres struct {
	// URL is set by the first Start.
	URL string

	address, dir string
	server       *exec.Cmd
}

// Start starts an empty server, on the address that it had before if any.
func (p *Postgres) Start() (err error) {
	const nobody = 65534
	if p.dir, err = os.MkdirTemp("", "postgres"); err != nil {
		return err
	}
	attributes := &syscall.SysProcAttr{}
	// Postgres refuses to run as root.
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			return err
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(name, args...)
		c.Dir = p.dir
		c.SysProcAttr = attributes
		return c
	}
	out, err := command("initdb", "--auth=trust", "--username=plangate", "--no-sync", "data").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	if p.address == "" {
		p.address = FreeAddress()
		p.URL = "postgres://plangate@" + p.address + "/postgres?sslmode=disable"
	}
	host, port, _ := net.SplitHostPort(p.address)
	p.server = command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "")
	if err := p.server.Start(); err != nil {
		return err
	}
	return Await(func() error { return exec.Command("pg_isready", "-h", host, "-p", port, "-U", "plangate").Run() })
}

// Stop ends the server, and deletes its data.
func (p *Postgres) Stop() {
	_ = p.server.Process.Signal(syscall.SIGINT)
	_ = p.server.Wait()
	_ = os.RemoveAll(p.dir)
}
