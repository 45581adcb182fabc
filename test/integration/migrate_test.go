//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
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

func TestMigrateAgreesWithTerraformAndThePipeline(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	lab := startS3Lab(t)
	t.Run("the states that state mv gives", func(t *testing.T) { sameAsStateMv(lab.newMeadow(t)) })
	t.Run("a backend from the pipeline", func(t *testing.T) { backendFromThePipeline(lab.newMeadow(t)) })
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
	m.s3("PUT", "prod", "app.tfstate.tflock", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--data-binary", `{"ID": "colleague"}`)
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

// odd has keys that need escapes, provider aliases on both sides, and a data source.
const odd = `
provider "random" {
  alias = "east"
}

provider "kubernetes" {
  alias    = "east"
  host     = random_pet.cluster.keepers.endpoint
  token    = "lab-token"
  insecure = true
}

locals {
  keys = toset(["a.b", "q\"uote", "back\\slash", "$${x}", "%%{y}", "tab\t", "line\n", "é😀", "]", "0", ""])
}

module "odd" {
  source    = "../modules/stack/team"
  for_each  = local.keys
  providers = { kubernetes = kubernetes.east, random = random.east }

  name     = "${var.name}-${substr(sha1(each.key), 0, 8)}"
  password = "plain"
}

data "kubernetes_namespace_v1" "default" {
  metadata {
    name = "default"
  }
}

resource "terraform_data" "keyed" {
  for_each = local.keys
  input    = data.kubernetes_namespace_v1.default.id
}

resource "random_id" "counted" {
  count       = 3
  provider    = random.east
  byte_length = 4
  keepers     = { team = module.team["pay"].uid }
}
`

// resourcesIn returns a state's resources, and apart from them what each object depends on.
func resourcesIn(t *testing.T, content string) (resources []map[string]any, dependencies map[string]any) {
	var state struct{ Resources []map[string]any }
	must(t, json.Unmarshal([]byte(content), &state))
	dependencies = map[string]any{}
	for _, resource := range state.Resources {
		for _, instance := range resource["instances"].([]any) {
			fields := instance.(map[string]any)
			dependencies[fmt.Sprint(resource["module"], resource["type"], resource["name"], fields["index_key"], fields["deposed"])] = fields["dependencies"]
			delete(fields, "dependencies")
		}
	}
	return state.Resources, dependencies
}

func sameAsStateMv(m *meadow) {
	t := m.t
	write(t, filepath.Join(m.dir, "app/odd.tf"), odd)
	m.split("prod")
	colleague := m.in("../main/app", "prod")
	colleague.run("terraform", "taint", "random_id.counted[1]")
	var state map[string]any
	must(t, json.Unmarshal([]byte(colleague.run("terraform", "state", "pull")), &state))
	for _, item := range state["resources"].([]any) {
		if resource := item.(map[string]any); resource["name"] == "counted" {
			instances := resource["instances"].([]any)
			left := map[string]any{"index_key": 2, "deposed": "0a1b2c3d", "attributes": instances[0].(map[string]any)["attributes"]}
			resource["instances"] = append(instances, left)
		}
	}
	state["serial"] = state["serial"].(float64) + 1
	edited, err := json.Marshal(state)
	must(t, err)
	byHand := shell{t, t.TempDir(), m.env}
	write(t, filepath.Join(byHand.dir, "edited"), string(edited))
	colleague.run("terraform", "state", "push", filepath.Join(byHand.dir, "edited"))
	whole := m.s3("GET", "prod", "app.tfstate")

	write(t, filepath.Join(byHand.dir, "old"), whole)
	addresses := []string{"data.kubernetes_namespace_v1.default", "terraform_data.keyed", "random_id.counted"}
	for line := range strings.Lines(colleague.run("terraform", "state", "list")) {
		if module, isModule := strings.CutSuffix(line, ".random_password.session\n"); isModule {
			addresses = append(addresses, module)
		}
	}
	for _, address := range addresses {
		byHand.run("terraform", "state", "mv", "-state=old", "-state-out=new", address, address)
	}

	m.migrate("--environment", "prod").expect(t, 0, "random_id.counted[2] (deposed 0a1b2c3d)", "app holds 1 object, and that of app-workloads holds 41.")
	_, dependenciesBefore := resourcesIn(t, whole)
	for key, name := range map[string]string{"app.tfstate": "old", "app-workloads.tfstate": "new"} {
		got, dependencies := resourcesIn(t, m.s3("GET", "prod", key))
		want, _ := resourcesIn(t, read(t, byHand.dir, name))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s differs from what state mv gives:\n%s", key, diff)
		}
		// state mv drops an object's dependencies if one of them moves after it, and migrate keeps them.
		for object, on := range dependencies {
			if !cmp.Equal(on, dependenciesBefore[object]) {
				t.Errorf("%s now depends on %v", object, on)
			}
		}
	}

	m.migrate("--environment", "prod", "--rollback").expect(t, 0)
	_, before, _ := strings.Cut(whole, `"lineage"`)
	_, after, _ := strings.Cut(m.s3("GET", "prod", "app.tfstate"), `"lineage"`)
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("the state is not as it was:\n%s", diff)
	}
}

func backendFromThePipeline(m *meadow) {
	t := m.t
	m.in("app", "prod").run("terraform", "apply")
	m.run("sh", "-c", "rm app/env/*.tfbackend")
	m.commit()
	m.run(plangate, "split", "app", "--settings", "settings.yaml", "--out", "../out")
	m.run("git", "apply", "../out/split.patch")
	before := m.states("prod")
	newBackend := []string{"--new-backend-config", "bucket=" + m.id + "-prod", "--new-backend-config"}
	m.migrate(append(newBackend, "key=app.tfstate")...).expect(t, 3, "both roots lead to the same state")

	// The other bucket has a state, as another environment's would.
	write(t, filepath.Join(m.dir, "../other"), before)
	m.s3("PUT", "staging", "app.tfstate", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--data-binary", "@../other")
	elsewhere := m.with(fmt.Sprintf(`TF_VAR_cluster_state={ bucket = "%s-staging", key = "app.tfstate" }`, m.id))
	elsewhere.migrate(append(newBackend, "key=app-workloads.tfstate")...).expect(t, 3, "reads its cluster from `s3 bucket="+m.id+"-staging")
	if m.states("prod") != before {
		t.Fatal("a state was written")
	}
	m.migrate(append(newBackend, "key=app-workloads.tfstate")...).expect(t, 0, "with app/env/prod.tfvars", "is split", "was looked at", "Do not merge")
}
