package worker

import "os"

// executable names the running program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// markAsWorker names the process, which would be called "exe", and makes it the
// kernel's first choice if memory runs out after all. Both are optional.
func markAsWorker() {
	_ = os.WriteFile("/proc/self/comm", []byte("plangate-worker"), 0)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
