//go:build integration

package integration

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/test/rig"
)

const labToken = "lab-token"

// cluster is a real API server. It has no nodes and no controllers.
type cluster struct {
	t                 *testing.T
	url, ca, auditLog string
}

// auditPolicy records every request that could change something, but for the server's own.
const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
	{"level": "None", "users": ["system:apiserver"]},
	{"level": "Metadata", "verbs": ["create", "update", "patch", "delete", "deletecollection"]}]}`

func startClusters(t *testing.T, n int) []*cluster {
	sh, store := shell{t: t, dir: t.TempDir()}, "http://"+rig.FreeAddress()
	sh.daemon("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls=http://"+rig.FreeAddress())
	write(t, filepath.Join(sh.dir, "tokens.csv"), labToken+",admin,1,system:masters\n")
	write(t, filepath.Join(sh.dir, "audit.json"), auditPolicy)
	write(t, filepath.Join(sh.dir, "webhook.json"), kubeconfigFor(acceptEKSTokens(t), ""))
	sh.run("openssl", "genrsa", "-out", "accounts.key", "2048")
	var clusters []*cluster
	for i := range n {
		address, name := rig.FreeAddress(), fmt.Sprint("cluster", i)
		sh.daemon("kube-apiserver", "--etcd-servers="+store, "--etcd-prefix=/"+name, "--cert-dir="+name,
			"--bind-address=127.0.0.1", "--secure-port="+strings.TrimPrefix(address, "127.0.0.1:"),
			"--advertise-address=192.0.2.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.100.0.0/16",
			"--token-auth-file=tokens.csv", "--authentication-token-webhook-config-file=webhook.json", "--authorization-mode=RBAC",
			"--audit-policy-file=audit.json", "--audit-log-path="+name+".log",
			"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
			"--service-account-issuer=https://lab.invalid")
		clusters = append(clusters, &cluster{
			t: t, url: "https://" + address,
			ca: filepath.Join(sh.dir, name, "apiserver.crt"), auditLog: filepath.Join(sh.dir, name+".log"),
		})
	}
	for _, c := range clusters {
		for _, namespace := range []string{"default", "kube-system"} {
			must(t, rig.Await(func() error { return c.call(http.MethodGet, "/api/v1/namespaces/"+namespace, "", io.Discard) }))
		}
	}
	return clusters
}

// acceptEKSTokens is the webhook that lets in the tokens of aws_eks_cluster_auth. It checks no signature.
func acceptEKSTokens(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct {
			APIVersion string
			Spec       struct{ Token string }
		}
		_ = json.NewDecoder(r.Body).Decode(&review)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": %q, "kind": "TokenReview", "status": {"authenticated": %t,
			"user": {"username": "iam", "groups": ["system:masters"]}}}`,
			review.APIVersion, strings.HasPrefix(review.Spec.Token, "k8s-aws-v1."))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// writes counts the requests so far that could have changed something.
func (c *cluster) writes() int { return strings.Count(read(c.t, c.auditLog), "\n") }

func (c *cluster) call(method, path, body string, answer io.Writer) error {
	request, _ := http.NewRequest(method, c.url+path, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + labToken}, "Content-Type": {"application/json"}}
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		return fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	_, err = io.Copy(answer, response.Body)
	return err
}

// objects maps each config map's namespace/name to its UID, which changes if it
// is deleted and made again.
func (c *cluster) objects() map[string]string {
	var (
		answer strings.Builder
		list   struct {
			Items []struct {
				Metadata struct{ Namespace, Name, UID string }
			}
		}
	)
	must(c.t, c.call(http.MethodGet, "/api/v1/configmaps", "", &answer))
	must(c.t, json.Unmarshal([]byte(answer.String()), &list))
	uids := map[string]string{}
	for _, item := range list.Items {
		if !strings.Contains(item.Metadata.Name, "apiserver") {
			uids[item.Metadata.Namespace+"/"+item.Metadata.Name] = item.Metadata.UID
		}
	}
	return uids
}

func (c *cluster) kubeconfig(path string) { write(c.t, path, kubeconfigFor(c.url, c.ca)) }

func kubeconfigFor(server, authority string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "lab",
		"clusters": [{"name": "lab", "cluster": {"server": %q, "certificate-authority": %q}}],
		"users": [{"name": "lab", "user": {"token": %q}}],
		"contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}]}`, server, authority, labToken)
}

// fakeEKS keeps one EKS cluster, whose endpoint is the API server's.
func fakeEKS(t *testing.T, backing *cluster) string {
	var (
		lock    sync.Mutex
		current map[string]any
	)
	authority := base64.StdEncoding.EncodeToString([]byte(read(t, backing.ca)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		var body map[string]any
		_ = json.NewDecoder(r.Body).Decode(&body)
		switch {
		case r.Method == http.MethodPost && r.URL.Path == "/clusters":
			current = map[string]any{
				"name": body["name"], "roleArn": body["roleArn"], "tags": body["tags"], "version": "1.33", "status": "ACTIVE", "createdAt": 1,
				"arn": "arn:aws:eks:eu-west-1:111122223333:cluster/orchard", "endpoint": backing.url, "certificateAuthority": map[string]string{"data": authority},
				"resourcesVpcConfig": map[string]any{"subnetIds": []string{"subnet-a", "subnet-b"}, "endpointPublicAccess": true},
				"accessConfig":       body["accessConfig"],
			}
		case current == nil:
			w.Header().Set("x-amzn-ErrorType", "ResourceNotFoundException")
			w.WriteHeader(http.StatusNotFound)
		case strings.Contains(r.URL.Path, "/update"):
			if body["accessConfig"] != nil {
				current["accessConfig"] = body["accessConfig"]
			}
			fmt.Fprint(w, `{"update": {"id": "u1", "status": "Successful"}}`)
			return
		case r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, "/tags/"):
			maps.Copy(current["tags"].(map[string]any), body["tags"].(map[string]any))
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"cluster": current, "tags": current["tags"]})
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// terraformEnv offers the providers that are installed beside terraform, and a
// stand-in for `aws eks get-token`.
func terraformEnv(t *testing.T, more ...string) []string {
	program, err := exec.LookPath("terraform")
	must(t, err)
	home := t.TempDir()
	binaries, _ := filepath.Glob(filepath.Join(filepath.Dir(program), "../plugins/*/hashicorp/*/*/*/*"))
	if len(binaries) == 0 {
		t.Fatal("no providers are installed beside terraform")
	}
	for _, binary := range binaries {
		_, inner, _ := strings.Cut(binary, "/hashicorp/")
		for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
			// A script in place of the binary saves hashing more than a gigabyte at each step.
			write(t, filepath.Join(home, "mirror", registry, "hashicorp", inner), "#!/bin/sh\nexec '"+binary+"' \"$@\"\n")
		}
	}
	write(t, filepath.Join(home, "cli.tfrc"), fmt.Sprintf("provider_installation {\n filesystem_mirror { path = %q }\n}\n", filepath.Join(home, "mirror")))
	write(t, filepath.Join(home, "bin/aws"), `#!/bin/sh
echo '{"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/v1beta1", "status": {"token": "`+labToken+`"}}'`)
	return append(more, "HOME="+home, "PATH="+filepath.Join(home, "bin")+":"+filepath.Dir(plangate)+":"+os.Getenv("PATH"), "TF_CLI_CONFIG_FILE="+filepath.Join(home, "cli.tfrc"),
		"CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=lab", "AWS_SECRET_ACCESS_KEY=lab")
}

// root is a root module that a program plans and applies.
type root struct {
	shell
	program string
}

// plan leaves plan.json, which even a failed plan does.
func (r root) plan(args ...string) outcome {
	r.t.Helper()
	planned := r.try(r.program, append([]string{"plan", "-out=tfplan"}, args...)...)
	shown := r.try(r.program, "show", "-json", "tfplan")
	if shown.code != 0 {
		r.t.Fatal(planned.stderr, shown.stderr)
	}
	write(r.t, filepath.Join(r.dir, "plan.json"), shown.stdout)
	return planned
}

func (r root) gate() outcome { return r.try(plangate, "test", "plan.json") }
