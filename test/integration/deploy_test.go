//go:build integration

package integration

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// There may be no container engine, so this runs the build stage's own lines on
// only the files that it copies.
func TestTheDockerfileBuildsAStaticBinary(t *testing.T) {
	stage := shell{t, t.TempDir(), append(os.Environ(), "VERSION=9.9.9", "TARGETOS=linux")}
	build, final, _ := strings.Cut(read(t, top, "Dockerfile"), "\n\nFROM ")
	for line := range strings.Lines(build) {
		switch words := strings.Fields(line); words[0] {
		case "COPY":
			for _, name := range words[1 : len(words)-1] {
				stage.run("cp", "-r", filepath.Join(top, name), words[len(words)-1])
				outcome{stdout: read(t, top, ".dockerignore")}.expect(t, 0, "!"+name+"\n")
			}
		case "RUN":
			stage.run("sh", "-c", strings.TrimPrefix(line, "RUN"))
		}
	}
	for _, copied := range regexp.MustCompile(`/src/(\S+)`).FindAllStringSubmatch(final, -1) {
		stage.run("test", "-e", copied[1])
	}
	stage.try("./out/plangate", "--version").expect(t, 0, "9.9.9")
	binary, err := elf.Open(filepath.Join(stage.dir, "out/plangate"))
	must(t, err)
	defer binary.Close()
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary needs a dynamic linker")
	}
}

func TestTheChartInstallsUnderTheRestrictedPolicy(t *testing.T) {
	if !isolated(t) {
		return
	}
	sh := shell{t: t, dir: t.TempDir()}
	sh.env = append(os.Environ(), "HOME="+sh.dir, "KUBECONFIG=kubeconfig")
	startClusters(t, 1)[0].kubeconfig(filepath.Join(sh.dir, "kubeconfig"))
	sh.run("kubectl", "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
	write(t, filepath.Join(sh.dir, "values.yaml"), "image: {repository: plangate}\nhmacSecret: key\nsettings:\n  rules: {ambient-kubectl: off}\n"+
		"  waivers: [{rule: kubeconfig-provider, reason: lab, owner: platform, expires: 2999-01-01}]\n")
	chart := []string{filepath.Join(top, "deploy/helm/plangate"), "--values=values.yaml"}
	sh.run("helm", slices.Concat([]string{"lint", "--strict"}, chart)...)
	sh.try("helm", slices.Concat([]string{"template", "--set=replicas=2"}, chart)...).expect(t, 1, "needs postgresSecret")
	sh.try("helm", slices.Concat([]string{"template", "--set=monitoring.enabled=true,monitoring.labels.release=x"}, chart)...).expect(t, 0, "PlangateDown")
	sh.try("helm", slices.Concat([]string{"template", "--set=settings.overrides[0].expires=soon"}, chart)...).expect(t, 1, "expires")

	for name, values := range map[string]string{
		"single":  "replicas=1",
		"several": "replicas=3,postgresSecret=db,policyConfigMap=p,caConfigMap=ca,tlsSecret=tls,ingress.host=gate.example,ingress.tlsSecret=tls",
	} {
		manifests := sh.run("helm", slices.Concat([]string{"template", name, "--set=" + values}, chart)...)
		write(t, filepath.Join(sh.dir, "manifests.yaml"), manifests)
		sh.run("kubectl", "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "manifests.yaml")
		sh.run("helm", slices.Concat([]string{"install", name, "--set=" + values}, chart)...)

		// The binary must know the flags, and accept the settings, that the chart gives it.
		args := strings.Fields(sh.run("kubectl", "get", "deployment", name, "-o", "jsonpath={.spec.template.spec.containers[0].args[*]}"))
		sh.try(plangate, args...).expect(t, 3, "there is no HMAC key")
		write(t, filepath.Join(sh.dir, "settings.yaml"), sh.run("kubectl", "get", "configmap", name, "-o", `jsonpath={.data.settings\.yaml}`))
		sh.run(plangate, "test", "--settings=settings.yaml", filepath.Join(top, "examples/split-state/plan.json"))
	}

	// The pods restart when their policies change, and only then.
	checksum := func(name string, flags ...string) string {
		sh.run("helm", slices.Concat([]string{"upgrade", "--install", name}, flags, chart)...)
		return sh.run("kubectl", "get", "deployment", name, "-o", "jsonpath={.spec.template.metadata.annotations}")
	}
	inValues := checksum("own", `--set=policies.main\.rego=package main`)
	if inValues != checksum("own", `--set=policies.main\.rego=package main`) || inValues == checksum("own", `--set=policies.main\.rego=package other`) {
		t.Error("the checksum does not follow the policies in the values")
	}
	sh.run("kubectl", "create", "configmap", "rego", "--from-literal=main.rego=package main")
	inConfigMap := checksum("own", "--set=policyConfigMap=rego")
	sh.run("kubectl", "patch", "configmap", "rego", `--patch={"data": {"main.rego": "package other"}}`)
	if inConfigMap == checksum("own", "--set=policyConfigMap=rego") {
		t.Error("the checksum does not follow the policies in a ConfigMap")
	}
	sh.try("kubectl", "get", "pvc,pdb,ingress", "-o", "name").expect(t, 0, "persistentvolumeclaim/single", "policy/several", "ingress.networking.k8s.io/several")
}

func TestTheAlertsUseOurMetricsAndAreInTheRunbook(t *testing.T) {
	const alerts = "deploy/helm/plangate/files/alerts.yaml"
	shell{t: t, dir: top}.run("promtool", "check", "rules", alerts)
	t.Setenv("PLANGATE_SETTINGS", filepath.Join(top, "deploy/atlantis/settings.yaml"))
	server := startReplicas(t, newHCP(t), filepath.Join(t.TempDir(), "runs.db"), 1)[0]
	metrics := shell{t: t}.try("curl", "--silent", "--noproxy", "*", "http://"+server.Address+"/metrics")
	metrics.expect(t, 0, regexp.MustCompile(`plangate_\w+|result="\w+"`).FindAllString(read(t, top, alerts), -1)...)
	outcome{stdout: read(t, top, "docs/runbook.md")}.expect(t, 0, regexp.MustCompile(`Plangate\w+`).FindAllString(read(t, top, alerts), -1)...)
}

func TestTheReleaseFileIsValid(t *testing.T) {
	sh := shell{t: t, dir: t.TempDir()}
	sh.run("sh", "-c", "git init -q && git remote add origin https://github.com/plangate/plangate")
	sh.run("goreleaser", "check", filepath.Join(top, ".goreleaser.yaml"))
}
