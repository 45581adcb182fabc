package cli

import (
	"strings"
	"testing"
)

func TestWorkersGetNoSecretOfTheServers(t *testing.T) {
	t.Setenv("PLANGATE_HMAC_KEY", "planted")
	t.Setenv("PLANGATE_DATABASE", "postgres://plangate:planted@db/runs")
	t.Setenv("PGPASSWORD", "other")
	t.Setenv("TZ", "UTC")
	for _, allowEnv := range []bool{false, true} {
		var f taskFlags
		f.Environment = allowEnv
		env := strings.Join(f.workerEnvironment(), "\n")
		if strings.Contains(env, "planted") || strings.Contains(env, "PGPASSWORD") != allowEnv || !strings.Contains(env, "TZ=UTC") {
			t.Errorf("with --allow-env=%v, a worker has the wrong variables", allowEnv)
		}
	}
}
