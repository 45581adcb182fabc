package migrate

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/migrate/manifest"
	"github.com/plangate/plangate/internal/migrate/state"
)

// bucketsVariable names the folder in which the stand-in keeps its states and its log.
const bucketsVariable = "STAND_IN_BUCKETS"

// TestMain has this program stand in for Terraform, when a test has it run as that.
func TestMain(m *testing.M) {
	if os.Getenv(bucketsVariable) == "" {
		m.Run()
		return
	}
	if err := standIn(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// trust makes the fake's certificate, which is the same in every test, one of the system's.
func trust(t *testing.T, certificate []byte) {
	name := filepath.Join(t.TempDir(), "authority.pem")
	write(t, name, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	t.Setenv("SSL_CERT_FILE", name)
}

func valuesOf(args []string, flag string) (values []string) {
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

// standIn has an s3 backend whose buckets are folders. A plan differs unless the last var file names the state's lineage.
func standIn(args []string) error {
	buckets := os.Getenv(bucketsVariable)
	log, _ := os.OpenFile(filepath.Join(buckets, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	fmt.Fprintln(log, strings.Join(args, " "), os.Getenv("TF_CLI_ARGS_state_push"))
	saved, _ := os.ReadFile(".terraform/terraform.tfstate")
	config, _ := backend.Initialised(saved)
	workspace, _ := os.ReadFile(".terraform/environment")
	dir := filepath.Join(buckets, config.Arguments.String("bucket"), config.Arguments.String("key"))
	name := filepath.Join(dir, string(workspace))
	if config.Type == "local" {
		name = filepath.Join(config.Arguments.String("workspace_dir"), strings.TrimSuffix(string(workspace), "default"), "terraform.tfstate")
	}
	content, _ := os.ReadFile(name)
	last := args[len(args)-1]
	switch args[0] + " " + args[1] {
	case "version -json":
		fmt.Println(`{"terraform_version": "1.15.5"}`)
	case "init -no-color":
		return standInInit(valuesOf(args, "-backend-config"), saved)
	case "workspace list":
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			fmt.Println(" ", entry.Name())
		}
	case "workspace new":
	case "state pull":
		fmt.Printf("%s", content)
	case "state push":
		pushed, err := os.ReadFile(last)
		return errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(name, pushed, 0o600))
	case "plan -no-color":
		code, _ := os.ReadFile("main.tf")
		f, _ := state.Parse(content)
		if files := valuesOf(args, "-var-file"); len(files) > 0 && f.Lineage != "" && !strings.Contains(f.Lineage, "-") {
			if values, _ := os.ReadFile(files[len(files)-1]); !strings.Contains(string(values), f.Lineage) {
				code = append(code, `resource "wrong" "values"`...)
			}
		}
		return os.WriteFile(valuesOf(args, "-out")[0], planOf(string(code), content), 0o600)
	case "show -json":
		plan, err := os.ReadFile(last)
		fmt.Printf("%s", plan)
		return err
	default:
		return fmt.Errorf("migrate may not run %q", args)
	}
	return nil
}

func standInInit(flags []string, saved []byte) error {
	config, err := backend.Declared(".", flags)
	switch {
	case err != nil || (len(flags) == 0 && saved != nil):
		return err
	case config.IsPartial() || strings.Contains(config.Arguments.String("bucket"), "denied"):
		return errors.New("the bucket cannot be reached")
	}
	arguments := map[string]string{}
	for name := range config.Arguments {
		arguments[name] = config.Arguments.String(name)
	}
	saved, _ = json.Marshal(map[string]any{"backend": map[string]any{"type": config.Type, "config": arguments}})
	// Init changes the lock file, which must never be the user's.
	return errors.Join(os.WriteFile(".terraform/terraform.tfstate", saved, 0o600), os.WriteFile(".terraform.lock.hcl", nil, 0o600))
}

// buckets is a split root whose states are the stand-in's.
type buckets struct {
	t   *testing.T
	dir string
}

// newBuckets gives the root an environment for each NAME=BUCKET. With no bucket, the block names the one called shared.
func newBuckets(t *testing.T, environments ...string) buckets {
	b := buckets{t, t.TempDir()}
	program, err := os.Executable()
	must(t, err)
	t.Setenv("TERRAFORM", program)
	t.Setenv("TF_WORKSPACE", "")
	t.Setenv("TF_CLI_ARGS_state_push", "-force")
	t.Setenv(bucketsVariable, b.dir)
	block := func(key string) string {
		bucket := `bucket = "shared"`
		if strings.Contains(strings.Join(environments, ""), "=") {
			bucket = ""
		}
		return fmt.Sprintf("terraform {\n backend \"s3\" {\n %s\n key = %q\n }\n}\n", bucket, key)
	}
	before := map[string]string{
		".gitignore": ".terraform/\nsecret.*\n", "live/app/main.tf": block("old") + clusterCode + workloadCode,
		"live/app/secret.auto.tfvars": "password = \"planted\"\nsize = 1\ncluster_only = 2\n",
	}
	after := map[string]string{"live/app/main.tf": block("old") + clusterCode + outputCode, "live/app-workloads/main.tf": block("new") + workloadCode}
	root := appRoot()
	for _, environment := range environments {
		name, bucket, hasBucket := strings.Cut(environment, "=")
		inputs := func(files map[string]string, dir string) manifest.Inputs {
			files[dir+"/"+name+".tfvars"] = fmt.Sprintf("name = %q\n", name)
			if !hasBucket || bucket == "" {
				return manifest.Inputs{VarFiles: []string{dir + "/" + name + ".tfvars"}}
			}
			files[dir+"/"+name+".hcl"] = fmt.Sprintf("bucket = %q\n", bucket)
			return manifest.Inputs{VarFiles: []string{dir + "/" + name + ".tfvars"}, BackendConfig: []string{dir + "/" + name + ".hcl"}}
		}
		root.Environments = append(root.Environments, manifest.Environment{Name: name, Old: inputs(before, root.Old), New: inputs(after, root.New)})
	}
	twin := manifest.Copy{
		From: "live/app/secret.auto.tfvars", To: "live/app-workloads/secret.auto.tfvars",
		Set: map[string]string{"size": "3", "added": `{ a = "b" }`}, Drop: []string{"cluster_only"},
	}
	patched(t, manifest.Manifest{Roots: []manifest.Root{root}, Copies: []manifest.Copy{twin}}, before, after)
	return b
}

// apply makes a mixed state, whose lineage says which var file it was applied with.
func (b buckets) apply(bucket, workspace, values string) {
	write(b.t, filepath.Join(b.dir, bucket, "old", workspace), string(mixedState(values)))
}

func (b buckets) expectSplit(bucket, workspace string, isSplit bool) {
	b.t.Helper()
	inOld, _ := os.ReadFile(filepath.Join(b.dir, bucket, "old", workspace))
	inNew, _ := os.ReadFile(filepath.Join(b.dir, bucket, "new", workspace))
	want := map[bool]string{true: "eks_cluster.main | k8s_map.app", false: "eks_cluster.main k8s_map.app | "}[isSplit]
	if got := addresses(b.t, inOld) + " | " + addresses(b.t, inNew); got != want {
		b.t.Errorf("%s %s holds %q", bucket, workspace, got)
	}
}

// calls returns the commands that were run since it was last asked.
func (b buckets) calls() []string {
	log, _ := os.ReadFile(filepath.Join(b.dir, "log"))
	must(b.t, os.RemoveAll(filepath.Join(b.dir, "log")))
	return slices.Collect(strings.Lines(string(log)))
}

func TestEveryPushIsLockedAndNoneIsForced(t *testing.T) {
	b := newBuckets(t, "prod")
	b.apply("shared", "prod", "prod")
	files := git(t, "status", "--porcelain", "--ignored")
	must(t, run(t, Options{DryRun: true}, "prod: can be split"))
	if git(t, "status", "--porcelain", "--ignored") != files || strings.Contains(strings.Join(b.calls(), ""), "state push") {
		t.Error("the dry run wrote something")
	}

	must(t, run(t, Options{Environment: "prod"}, "Every environment has moved"))
	b.expectSplit("shared", "prod", true)
	calls := b.calls()
	for _, call := range calls {
		if strings.Contains(call, "-force") || (strings.HasPrefix(call, "state push") && !strings.Contains(call, "-lock=true")) {
			t.Error(call)
		}
	}
	if len(calls) > 25 {
		t.Errorf("it took %d runs:\n%s", len(calls), calls)
	}
}

func TestATwinIsWrittenOnlyWhereGitHidesIt(t *testing.T) {
	b := newBuckets(t)
	b.apply("shared", "default", "any")
	const twin = "live/app-workloads/secret.auto.tfvars"
	write(t, ".gitignore", "/live/app/secret.*\n")
	_ = run(t, Options{}, "git would store "+twin+" in clear")
	write(t, ".gitattributes", twin+" filter=crypt\n")
	must(t, run(t, Options{}, "wrote "+twin))
	if content, _ := os.ReadFile(twin); strings.Join(strings.Fields(string(content)), " ") != `password = "planted" size = 3 added = { a = "b" }` {
		t.Errorf("the twin is\n%s", content)
	}
	must(t, run(t, Options{Rollback: true}))
	if _, err := os.Stat(twin); err == nil {
		t.Error("the twin would be left for git to store once the patch is reverted")
	}
}

func TestEnvironmentsThatShareAStateAreOne(t *testing.T) {
	b := newBuckets(t, "blue=one", "green=one", "prod=two")
	b.apply("one", "default", "green")
	b.apply("two", "default", "prod")
	must(t, run(t, Options{Stdin: strings.NewReader("yes\nyes\n")}, "blue+green: planning the old code with live/app/green.tfvars", "Every environment has moved"))
	b.expectSplit("one", "default", true)
	b.expectSplit("two", "default", true)
}

func TestEachWorkspaceGetsItsOwnVarFile(t *testing.T) {
	b := newBuckets(t, "prod", "preprod")
	b.apply("shared", "eks-prod", "prod")
	b.apply("shared", "preprod", "preprod")
	err := run(t, Options{Stdin: strings.NewReader("no\nyes\n"), VarFiles: []string{"prod.tfvars"}},
		"eks-prod: planning the old code with live/app/prod.tfvars\n", "preprod: planning the old code with live/app/preprod.tfvars\n",
		"default: it has no state", "Not moved yet: eks-prod.")
	if !errors.Is(err, ErrDeclined) {
		t.Error(err)
	}
	b.expectSplit("shared", "eks-prod", false)
	b.expectSplit("shared", "preprod", true)
}

func TestABackendThatCannotBeReachedIsNamed(t *testing.T) {
	b := newBuckets(t, "dev=one", "prod=denied")
	b.apply("one", "default", "dev")
	_ = run(t, Options{}, "the bucket cannot be reached", "Not moved yet: dev.", "Could not be reached: prod.", "--environment NAME")
	b.expectSplit("one", "default", false)
	b.calls()
	must(t, run(t, Options{Environment: "dev"}, "Not moved yet: prod.", "Do not merge"))
	if strings.Contains(strings.Join(b.calls(), ""), "prod.hcl") {
		t.Error("the other backend was opened")
	}
}

func TestTwoEnvironmentsMayNotEndInOneState(t *testing.T) {
	b := newBuckets(t, "dev=one", "prod=two")
	b.apply("one", "default", "dev")
	b.apply("two", "default", "prod")
	_ = run(t, Options{NewBackend: []string{"bucket=one"}}, "prod: stopped: it leads to `s3 bucket=one key=new`, as dev does")
	b.expectSplit("one", "default", false)
}

func TestTheScriptsTakeTheBackendThatIsInitialised(t *testing.T) {
	b := newBuckets(t, "dev=one", "prod=two")
	b.apply("one", "default", "dev")
	b.apply("two", "default", "prod")
	initialise := func(bucket string) {
		write(t, "live/app/.terraform/terraform.tfstate", `{"backend": {"type": "s3", "config": {"key": "old", "bucket": "`+bucket+`", "secret_key": "planted"}}}`)
	}
	_ = run(t, Options{Selected: true}, "is initialised for none")
	initialise("three")
	_ = run(t, Options{Selected: true}, "initialised for `s3 bucket=three key=old`", "`s3 bucket=one key=old`, `s3 bucket=two key=old`")
	initialise("two")
	must(t, run(t, Options{Selected: true}, "Not moved yet: dev."))
	b.expectSplit("one", "default", false)
	b.expectSplit("two", "default", true)
	if calls := strings.Join(b.calls(), ""); strings.Contains(calls, "planted") || !strings.Contains(calls, "credentials-") {
		t.Errorf("the new root must get the credentials, in a file:\n%s", calls)
	}
}

func TestABackendFromThePipelineIsNotTakenForAll(t *testing.T) {
	b := newBuckets(t, "dev=", "prod=")
	b.apply("two", "default", "prod")
	_ = run(t, Options{}, "pass those values as --backend-config")
	_ = run(t, Options{Backend: []string{"bucket=two"}}, "pass those values as --new-backend-config")
	must(t, run(t, Options{Backend: []string{"bucket=two"}, NewBackend: []string{"bucket=two"}}, "only `s3 bucket=two key=old` was looked at", "Do not merge"))
	b.expectSplit("two", "default", true)
}
