package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Workers returns the process IDs of the server's workers. It needs Linux.
func (s *Server) Workers() []string {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", s.Process.Process.Pid))
	var workers []string
	for _, list := range lists {
		content, _ := os.ReadFile(list)
		for _, pid := range strings.Fields(string(content)) {
			// Until its exec, a new child shares the server's memory and reports it as its own.
			args, _ := os.ReadFile("/proc/" + pid + "/cmdline")
			if strings.HasSuffix(string(args), "\x00worker\x00") {
				workers = append(workers, pid)
			}
		}
	}
	return workers
}

// Memory returns the resident MiB of the server and its workers together, with the
// program's own pages counted once for each.
func (s *Server) Memory() int {
	pages := 0
	for _, pid := range append(s.Workers(), strconv.Itoa(s.Process.Process.Pid)) {
		content, _ := os.ReadFile("/proc/" + pid + "/statm")
		if fields := strings.Fields(string(content)); len(fields) > 1 {
			resident, _ := strconv.Atoi(fields[1])
			pages += resident
		}
	}
	return pages * os.Getpagesize() >> 20
}

// WatchMemory measures the servers every 10 ms. The function that it returns stops
// that, and gives the most that any one of them used.
func WatchMemory(servers ...*Server) (peak func() int) {
	stop := make(chan struct{})
	result := make(chan int)
	go func() {
		most := 0
		for {
			for _, s := range servers {
				most = max(most, s.Memory())
			}
			select {
			case <-stop:
				result <- most
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	return sync.OnceValue(func() int {
		close(stop)
		return <-result
	})
}
