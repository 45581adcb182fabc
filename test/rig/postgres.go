//go:build unix

package rig

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// Postgres starts a new database server, with durable commits.
func Postgres() (url string, stop func(), err error) {
	const nobody = 65534
	dir, err := os.MkdirTemp("", "postgres")
	if err != nil {
		return "", nil, err
	}
	attributes := &syscall.SysProcAttr{}
	// Postgres refuses to run as root.
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return "", nil, err
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(name, args...)
		c.Dir, c.SysProcAttr = dir, attributes
		return c
	}
	if out, err := command("initdb", "--auth=trust", "--username=plangate", "--no-sync", "data").CombinedOutput(); err != nil {
		return "", nil, fmt.Errorf("initdb: %w\n%s", err, out)
	}
	host, port, _ := net.SplitHostPort(FreeAddress())
	server := command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "")
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = server.Process.Signal(syscall.SIGINT)
		_ = server.Wait()
		_ = os.RemoveAll(dir)
	}
	err = Await(func() error { return exec.Command("pg_isready", "-h", host, "-p", port, "-U", "plangate").Run() })
	return "postgres://plangate@" + host + ":" + port + "/postgres?sslmode=disable", stop, err
}
