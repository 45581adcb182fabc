//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// cost is a command's median time and its highest peak memory.
type cost struct {
	time time.Duration
	mb   float64
}

func (c cost) String() string { return fmt.Sprintf("%s, %.0f MB", duration(c.time), c.mb) }

func (c cost) against(ours cost) string {
	return fmt.Sprintf("%s: %.1fx", c, c.time.Seconds()/ours.time.Seconds())
}

func duration(d time.Duration) string {
	switch {
	case d >= time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// measure runs the commands in turn, so that a busy spell falls on all alike.
func (b bench) measure(commands ...[]string) []cost {
	const leastRounds, mostRounds, budget = 3, 41, 6 * time.Second
	times := make([][]time.Duration, len(commands))
	costs := make([]cost, len(commands))
	started := time.Now()
	for round := range mostRounds {
		if round >= leastRounds && time.Since(started) >= budget {
			break
		}
		for i, command := range commands {
			once := b.once(command)
			times[i] = append(times[i], once.time)
			costs[i].mb = max(costs[i].mb, once.mb)
			costs[i].time = median(times[i])
		}
	}
	return costs
}

// once takes the peak from GNU time, since a child of this process would start
// with this one's peak.
func (b bench) once(command []string) cost {
	report := filepath.Join(b.dir, "peak")
	must(os.RemoveAll(filepath.Join(b.dir, "out")))
	var stderr bytes.Buffer
	process := exec.Command("time", append([]string{"--quiet", "--format=%M", "--output=" + report}, command...)...)
	process.Stderr = &stderr
	started := time.Now()
	err := process.Run()
	elapsed := time.Since(started)
	if process.ProcessState == nil || process.ProcessState.ExitCode() > 2 || strings.HasPrefix(stderr.String(), "Error") {
		must(fmt.Errorf("%v: %w\n%s", command, err, &stderr))
	}
	peak, err := os.ReadFile(report)
	must(err)
	kb, err := strconv.ParseFloat(strings.TrimSpace(string(peak)), 64)
	must(err)
	return cost{elapsed, kb / 1024}
}
