//go:build integration

package integration

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const password = "planted-password"

// withLogin wants the password, as every server of these tests does.
func withLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="policies"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// registry is as much of the OCI distribution API as one push and pull need.
func registry() http.Handler {
	type blob struct {
		mediaType string
		content   []byte
	}
	var blobs sync.Map
	digest := func(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
	store := func(w http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		for _, name := range []string{digest(content), r.PathValue("reference")} {
			blobs.Store(name, blob{r.Header.Get("Content-Type"), content})
		}
		w.Header().Set("Docker-Content-Digest", digest(content))
		w.WriteHeader(http.StatusCreated)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v2/policies/blobs/uploads/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/v2/policies/uploads/next")
		w.WriteHeader(http.StatusAccepted)
	})
	mux.HandleFunc("PUT /v2/policies/{kind}/{reference}", store)
	mux.HandleFunc("GET /v2/policies/{kind}/{reference}", func(w http.ResponseWriter, r *http.Request) {
		stored, _ := blobs.Load(r.PathValue("reference"))
		found, ok := stored.(blob)
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", found.mediaType)
		w.Header().Set("Content-Length", fmt.Sprint(len(found.content)))
		w.Header().Set("Docker-Content-Digest", digest(found.content))
		_, _ = w.Write(found.content)
	})
	return mux
}

// policyServers publishes one policy on a git server, an HTTPS server and an OCI
// registry. The shell has the credentials where a user would keep them.
func policyServers(t *testing.T) (sh shell, https, oci string) {
	sh = conftestFolder(t)
	home, served := t.TempDir(), t.TempDir()
	git, err := exec.LookPath("git")
	must(t, err)
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(served)))
	mux.Handle("/git/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/git", Env: []string{"GIT_PROJECT_ROOT=" + served, "GIT_HTTP_EXPORT_ALL=1"}})
	mux.HandleFunc("/cut/", func(w http.ResponseWriter, r *http.Request) {
		content := read(t, served, filepath.Base(r.URL.Path))
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		fmt.Fprint(w, content[:len(content)/2])
	})
	web, images := httptest.NewTLSServer(withLogin(mux)), httptest.NewServer(withLogin(registry()))
	t.Cleanup(web.Close)
	t.Cleanup(images.Close)
	oci = strings.TrimPrefix(images.URL, "http://")

	authority := filepath.Join(home, "ca.pem")
	write(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	write(t, filepath.Join(home, ".netrc"), fmt.Sprintf("machine 127.0.0.1 login ci password %s\nmachine %s login ci password %[1]s\n", password, web.Listener.Addr()))
	write(t, filepath.Join(home, ".docker/config.json"), fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, oci, base64.StdEncoding.EncodeToString([]byte("ci:"+password))))
	sh.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "SSL_CERT_FILE=" + authority, "GIT_SSL_CAINFO=" + authority, "GIT_TERMINAL_PROMPT=0"}

	write(t, filepath.Join(served, "repo/terraform/main.rego"), "package main\nimport rego.v1\ndeny contains r.address if some r in input.resource_changes\n")
	write(t, filepath.Join(served, "login"), "<html>Sign in</html>")
	shell{t, filepath.Join(served, "repo"), sh.env}.run("sh", "-ec", `
		cp terraform/main.rego ..; tar -czf ../policies.tar.gz terraform; conftest push -p terraform `+oci+`/policies:v1
		git init -q; git config user.name ci; git config user.email ci@example.com
		git add .; git commit -qm First; git tag v1
		printf 'package main\nwarn contains "later"\n' > terraform/later.rego; git add .; git commit -qm Second`)
	return sh, web.URL, oci
}

func TestUpdateAgreesWithConftest(t *testing.T) {
	if !isolated(t) {
		return
	}
	sh, https, oci := policyServers(t)
	repository := "git::" + https + "/git/repo"
	// conftest reads .netrc only through git.
	login := strings.Replace(https, "://", "://ci:"+password+"@", 1)
	local := t.TempDir()
	write(t, filepath.Join(local, "main.rego"), `package main`+"\n"+`deny contains "local"`)
	for i, source := range []string{
		repository, repository + "//terraform", repository + "//terraform?ref=v1", repository + "?ref=v1&depth=1",
		login + "/main.rego", login + "/policies.tar.gz", login + "/policies.tar.gz//terraform",
		"oci://" + oci + "/policies:v1", oci + "/policies:v1", local,
	} {
		line := func(folder string) []string {
			return []string{"test", "-o", "json", "-p", folder, "plans/a.json", "--update", source}
		}
		ourFolder := fmt.Sprint("ours", i)
		theirs := sh.try("conftest", line(fmt.Sprint("theirs", i))...).expect(t, 1, "failures")
		// The second update finds the files of the first.
		for range 2 {
			ours := sh.try(plangate, append(line(ourFolder), "--skip-builtins-for", ourFolder)...).expect(t, 1)
			if diff := cmp.Diff(unordered(theirs.stdout), unordered(ours.stdout)); diff != "" {
				t.Error(source, diff)
			}
		}
	}

	// A failed download changes nothing, and shows no secret.
	sh.try(plangate, "test", "-p", "shared", "-u", repository+"//terraform", "plans/a.json").expect(t, 1, "later")
	wrongLogin := strings.Replace(https, "://", "://wrong-"+password+"@", 1)
	for _, source := range []string{
		https + "/cut/main.rego", https + "/cut/policies.tar.gz", https + "/login", https + "/absent.rego?token=" + password,
		https + "/main.rego?checksum=sha256:" + strings.Repeat("0", 64), repository + "//absent", repository + "?ref=absent",
		"git::" + wrongLogin + "/git/repo", wrongLogin + "/main.rego", "oci://" + oci + "/policies:absent",
	} {
		failed := sh.try(plangate, "test", "--no-fail", "-p", "shared", "-u", https+"/policies.tar.gz", "-u", source, "plans/a.json").expect(t, 3, "--update")
		if strings.Contains(failed.stderr, password) {
			t.Error(failed.stderr)
		}
		sh.try(plangate, "test", "-p", "shared", "plans/a.json").expect(t, 1, "later")
	}

	// Each of many parallel checks sees the version that it asked for, and no mixture.
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			ref := []string{"?ref=v1", ""}[i%2]
			got := sh.try(plangate, "test", "-p", "shared", "-p", "shared/", "-u", repository+"//terraform"+ref, "plans/a.json")
			if got.code != 1 || strings.Contains(got.stdout, "later") != (ref == "") {
				t.Errorf("%q: %+v", ref, got)
			}
		})
	}
	group.Wait()
}

func TestUpdateGoesBesideAReadOnlyFolder(t *testing.T) {
	sh := conftestFolder(t)
	write(t, filepath.Join(sh.dir, "volume/main.rego"), `package main`+"\n"+`warn contains "mounted"`)
	write(t, filepath.Join(sh.dir, "remote/main.rego"), `package main`+"\n"+`deny contains "downloaded"`)
	script := "mount --bind -o ro volume volume; " + plangate + " test -p volume -u ./remote plans/a.json"
	sh.try("unshare", "--map-root-user", "--mount", "sh", "-ec", script).expect(t, 1, "mounted", "downloaded")
}

func TestABundleBringsItsData(t *testing.T) {
	sh := conftestFolder(t)
	write(t, filepath.Join(sh.dir, "src/main.rego"), "package main\ndeny[msg] { msg := data.limits.message }\n")
	write(t, filepath.Join(sh.dir, "src/limits/data.json"), `{"message": "from the bundle"}`)
	sh.run("opa", "build", "--v0-compatible", "-b", "src", "-o", "bundle.tar.gz")
	for _, arguments := range []string{"-p bundle.tar.gz", "-p pulled -u bundle.tar.gz", "-p pulled -d pulled"} {
		sh.try("sh", "-c", plangate+" test plans/a.json "+arguments).expect(t, 1, "from the bundle")
	}
	sh.try("sh", "-c", "head -c 150 bundle.tar.gz > cut.tar.gz; "+plangate+" test plans/a.json -p cut.tar.gz").expect(t, 3)
}
