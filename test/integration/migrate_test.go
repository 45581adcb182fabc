//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestMigrateLosesNothingOnS3(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	lab := startS3Lab(t)
	t.Run("another environment's state", func(t *testing.T) { anotherEnvironment(lab.newMeadow(t)) })
	t.Run("a module half made again", func(t *testing.T) { halfMadeModule(lab.newMeadow(t)) })
	t.Run("kills and other runs", func(t *testing.T) { killsAndOtherRuns(lab.newMeadow(t)) })
	t.Run("a difference that never settles", func(t *testing.T) { unsettledDifference(lab.newMeadow(t)) })
}

// anotherEnvironment leads staging's new root to prod's workloads, whose objects have the same addresses.
func anotherEnvironment(m *meadow) {
	t := m.t
	m.split("staging", "prod")
	m.try("sh", "../out/migrate.sh", "--yes").expect(t, 0, "prod: is split", "Not moved yet: staging", "Do not merge")
	before := m.states("prod") + m.states("staging")

	twin := filepath.Join(m.dir, "app-workloads/env/staging.s3.tfbackend")
	right := read(t, twin)
	write(t, twin, read(t, m.dir, "app-workloads/env/prod.s3.tfbackend"))
	m.in("app", "staging")
	for _, hasRecord := range []bool{true, false} {
		if !hasRecord {
			m.run("rm", "-r", "../out/state")
		}
		for _, script := range []string{"migrate.sh", "rollback.sh"} {
			m.try("sh", "../out/"+script, "--yes").expect(t, 3, "-prod key=app-workloads.tfstate", "-staging key=app.tfstate", "wrote neither state")
		}
	}
	if m.states("prod")+m.states("staging") != before {
		t.Fatal("a state was written")
	}

	// The two states of prod are known as a pair even without the record.
	write(t, twin, right)
	m.migrate("--rollback", "--environment", "prod").expect(t, 0, "app holds 5 objects, and that of app-workloads holds 0")
	m.in("../main/app", "prod").try("terraform", "plan").expect(t, 0, "without changing any real infrastructure")
}

// halfMadeModule has a colleague apply the old code after the move. The passwords are made again, and the config maps fail.
func halfMadeModule(m *meadow) {
	t := m.t
	m.split("prod")
	m.migrate().expect(t, 0, "prod: is split", "staging: it has no state", "Every environment has moved")
	colleague := m.in("../main/app", "prod")
	colleague.try("terraform", "apply").expect(t, 1, "already exists")
	before := m.states("prod")

	const second = `module.team["pay"].random_password.session`
	m.migrate("--rollback").expect(t, 3, "with different IDs", second, "terraform state rm", "wrote neither state")
	m.migrate().expect(t, 3, "with different IDs", second)
	if m.states("prod") != before {
		t.Fatal("a state was written")
	}

	// One is settled for the colleague's object, so the old state has a part of that module.
	colleague.run("terraform", "state", "rm", second)
	m.in("app-workloads", "prod").run("terraform", "state", "rm", `module.team["search"].random_password.session`)
	m.migrate("--rollback").expect(t, 0, "app holds 5 objects, and that of app-workloads holds 0")
	colleague.try("terraform", "plan").expect(t, 0, "0 to add, 1 to change, 0 to destroy")
}

func killsAndOtherRuns(m *meadow) {
	t := m.t
	m.split("prod")
	writes := m.lab.live.writes()
	untouched := m.states("prod")
	m.migrate("--dry-run").expect(t, 0, "4 objects will move", "prod: can be split", "no state was written")
	if pushes, _ := m.pushes(); len(pushes) > 0 || m.states("prod") != untouched {
		t.Fatal("the dry run wrote a state")
	}

	const (
		split      = "app holds 1 object, and that of app-workloads holds 4."
		rolledBack = "app holds 5 objects, and that of app-workloads holds 0."
	)
	prod := []string{"--environment", "prod"}
	back := []string{"--environment", "prod", "--rollback"}
	m.migrate(prod...).expect(t, 0, split)
	_, calls := m.pushes()
	m.migrate(back...).expect(t, 0, rolledBack)
	backward, _ := m.pushes()
	m.migrate(prod...).expect(t, 0, split)
	forward, _ := m.pushes()
	m.migrate(back...).expect(t, 0, rolledBack)
	if calls > 25 || len(forward) != 3 || len(backward) != 3 {
		t.Fatalf("the migration took %d runs with pushes at %v, and the rollback had them at %v", calls, forward, backward)
	}

	// The first push of each only waits for the lock.
	for i := 1; i < 3; i++ {
		m.with(fmt.Sprint("AT=", forward[i]), "AFTER=kill -9 $PPID").migrate(prod...).expect(t, -1)
		m.migrate(prod...).expect(t, 0, split)
		m.with(fmt.Sprint("AT=", backward[i]), "AFTER=kill -9 $PPID").migrate(back...).expect(t, -1)
		m.migrate(back...).expect(t, 0, rolledBack)
	}

	// A run that ends between the two writes is not overwritten.
	colleague := m.in("../main/app", "prod")
	write(t, filepath.Join(colleague.dir, "more.tf"), `resource "terraform_data" "more" {}`)
	apply := fmt.Sprintf("cd %q && terraform apply -auto-approve -var-file=env/prod.tfvars", colleague.dir)
	m.with(fmt.Sprint("AT=", forward[2]), "BEFORE="+apply).migrate(prod...).expect(t, 3, "has changed since it was read", "app holds 6 objects", "Both hold 4")
	m.migrate(back...).expect(t, 0, "app holds 6 objects, and that of app-workloads holds 0.")
	colleague.run("terraform", "state", "rm", "terraform_data.more")

	// A lock stops it before any write, and is waited for.
	m.s3("PUT", "prod", "app.tfstate.tflock", "--data-binary", `{"ID": "colleague"}`)
	before := m.states("prod")
	m.migrate("--environment", "prod", "--lock-timeout", "1s").expect(t, 3, "force-unlock", "wrote neither state")
	if m.states("prod") != before {
		t.Fatal("a state was written while the old one was locked")
	}
	unlock := fmt.Sprintf("(sleep 3; curl -s --aws-sigv4 aws:amz:eu-west-1:s3 --user %[1]s:%[1]s -X DELETE %s/%s-prod/app.tfstate.tflock) >/dev/null 2>&1 &", s3Key, m.lab.url, m.id)
	m.with(fmt.Sprint("AT=", forward[0]), "BEFORE="+unlock).migrate(prod...).expect(t, 0, split)
	m.expectNoChange("prod", "app", "app-workloads")
	if m.lab.live.writes() != writes {
		t.Fatal("the cluster was written to")
	}
}

// unsettled has a difference on each side of the cut. The first makes a value that crosses it unknown in a plan.
const unsettled = `
resource "terraform_data" "stamp" {
  input = timestamp()
}

resource "random_pet" "user" {
  keepers = { stamp = terraform_data.stamp.id }
}

resource "kubernetes_config_map_v1" "stamped" {
  metadata {
    name        = "${var.name}-stamped"
    annotations = { stamp = terraform_data.stamp.output }
  }

  data = { planned = plantimestamp(), fixed = "as before" }
}
`

func unsettledDifference(m *meadow) {
	t := m.t
	write(t, filepath.Join(m.dir, "app/unsettled.tf"), unsettled)
	m.split("prod")
	writes := m.lab.live.writes()
	before := m.states("prod")

	// Another difference in the same attribute of the same resource is not accepted.
	moved := filepath.Join(m.dir, "app-workloads/unsettled.tf")
	right := read(t, moved)
	write(t, moved, strings.Replace(right, "as before", "changed", 1))
	m.migrate().expect(t, 1, "would make changes that the old code does not", "kubernetes_config_map_v1.stamped: update (data)", "wrote neither state")
	write(t, moved, right)
	if m.states("prod") != before {
		t.Fatal("a state was written")
	}

	m.migrate("--environment", "prod").expect(t, 0, "already has these differences", "terraform_data.stamp: update", "is split")
	if _, calls := m.pushes(); calls > 25 || m.lab.live.writes() != writes {
		t.Fatalf("it took %d runs, and made %d writes to the cluster", calls, m.lab.live.writes()-writes)
	}
	m.in("app-workloads", "prod").try("terraform", "plan").expect(t, 0, "0 to add, 1 to change, 0 to destroy")
}
