//go:build integration

package integration

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/plangate/plangate/runtask/fakehcp"
)

const hostileName = `<img src=x onerror="document.title='run'">`

// auditOf400 writes audit.html for an organization whose numbers the test knows.
func auditOf400(t *testing.T) string {
	sh := shell{t: t, dir: t.TempDir(), env: append(os.Environ(), "TFE_TOKEN=token")}
	spec := func(plan string) fakehcp.Spec {
		archive, err := fakehcp.Pack(os.DirFS(filepath.Join(top, filepath.Dir(plan))))
		must(t, err)
		return fakehcp.Spec{Plan: []byte(read(t, top, plan)), Archive: archive}
	}
	sound, mixed := spec("examples/split-state/plan.json"), spec("examples/same-state/plan.json")
	kubeconfig := spec("testdata/cases/alias-two-levels-kubeconfig/create.json")
	audit := func(earlier bool, args ...string) {
		organization := &fakehcp.Organization{Name: "acme", Token: "token", Rate: 5000, Task: &fakehcp.Task{Name: "plangate"}}
		add := func(prefix string, count int, run fakehcp.PastRun) {
			for i := range count {
				run.Age = time.Duration(i) * 24 * time.Hour
				level := "mandatory"
				if prefix == "lab" {
					level = "advisory"
				}
				// One project's name is part of another's.
				organization.Histories = append(organization.Histories, fakehcp.History{
					Name: fmt.Sprintf("%s-%03d", prefix, i), Project: []string{"retail", "logistics", "platform", "data-platform"}[i%4],
					Attachment: &fakehcp.Attachment{Level: level, Stages: []string{"pre_plan", "post_plan"}},
					Tags:       map[string]string{"env": "prod"}, Runs: []fakehcp.PastRun{run},
				})
			}
		}
		add("apps", 254, fakehcp.PastRun{Spec: sound})
		add("cluster", 50, fakehcp.PastRun{Spec: mixed})
		add("edge", 67, fakehcp.PastRun{Spec: kubeconfig})
		add("lab", 20, fakehcp.PastRun{Spec: kubeconfig})
		unread := fakehcp.PastRun{Status: "errored", PlanStatus: "errored"}
		add("queued", 2, unread)
		if earlier {
			add("search", 1, fakehcp.PastRun{Spec: mixed})
			add("shop", 5, fakehcp.PastRun{Spec: mixed})
		} else {
			add("search", 1, unread)
			add("shop", 5, fakehcp.PastRun{Spec: sound})
			add("warehouse", 1, fakehcp.PastRun{Spec: spec("testdata/cases/tag-change/destroy.json"), Status: "errored"})
		}
		hcp := fakehcp.New()
		defer hcp.Close()
		hcp.Serve(organization)
		args = append(args, "--organization=acme", "--tfe-url", hcp.URL, "--settings", filepath.Join(sh.dir, "settings.yaml"))
		sh.try(plangate, append([]string{"audit"}, args...)...).expect(t, 1, " not read")
	}
	in := func(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly) }
	settings := func(lastDay string) string {
		return `overrides: [{workspace: apps-001, owner: sre, reason: an outage, until: ` + time.Now().Add(time.Hour).Format(time.RFC3339) + `}]
waivers:
  - {rule: kubeconfig-provider, workspace: "edge-00*", owner: network, reason: moving to exec, expires: ` + lastDay + `}
  - {rule: kubeconfig-provider, workspace: "lab-*", owner: research, reason: local clusters, expires: ` + in(60) + `}
  - {rule: same-state-cluster, workspace: cluster-007, owner: payments, reason: split is planned, expires: ` + in(5) + `}
  - {rule: ambient-kubectl, workspace: apps-000, owner: platform, reason: </script><b>old</b>}`
	}
	write(t, filepath.Join(sh.dir, "settings.yaml"), settings(in(30)))
	audit(true, "--json=earlier.json")
	write(t, filepath.Join(sh.dir, "settings.yaml"), settings(in(-1)))
	audit(false, "--compare=earlier.json", "--html=audit.html")
	return filepath.Join(sh.dir, "audit.html")
}

type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

// open loads the page anew, as a link from elsewhere would.
func (b browser) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate("file://"+address))
}

// want waits for the script to give the text, since Back takes a moment.
func (b browser) want(script, want string) {
	b.t.Helper()
	const helpers = `const shown = s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility()),
		text = s => shown(s).map(e => e.innerText.replace(/\s+/g, " ").trim()).join("|");`
	var got string
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		var err error
		got, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("{"+helpers+"String("+script+")}"))
		must(b.t, err)
		if got == want {
			return
		}
	}
	b.t.Errorf("%s is %.300q, want %q", script, got, want)
}

// save keeps a picture if AUDIT_PICTURES names a folder. desktop.png is the one in the manual.
func (b browser) save(name string, action chromedp.Action[[]byte]) {
	b.t.Helper()
	if dir := os.Getenv("AUDIT_PICTURES"); dir != "" {
		content, err := chromedp.Run(b.ctx, action)
		must(b.t, err)
		write(b.t, filepath.Join(dir, name), string(content))
	}
}

// brokenWords lists the words and rule names that are drawn on more than one line.
const brokenWords = `(() => {
	const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
	while (walker.nextNode()) {
		const node = walker.currentNode;
		const pattern = node.parentElement.closest(".chip, .whole") ? /[\w-]+/g : /\w+/g;
		for (const word of node.parentElement.checkVisibility() ? node.data.matchAll(pattern) : []) {
			range.setStart(node, word.index);
			range.setEnd(node, word.index + word[0].length);
			if (new Set([...range.getClientRects()].map(r => r.top)).size > 1) broken.push(word[0]);
		}
	}
	return broken.join();
})()`

func TestTheAuditPageWorksInABrowser(t *testing.T) {
	if !isolated(t) {
		return
	}
	page, b := auditOf400(t), openBrowser(t)
	click := func(selector string) { b.do(chromedp.Click(chromedp.CSS(selector))) }
	typeIn := func(selector, keys string) { b.do(chromedp.SendKeys(chromedp.CSS(selector), keys)) }
	back := func() { b.want("history.back()", "undefined") }
	const count, opened = `text("#shown")`, `text(".workspace[open] .title b")`

	// The top names what was audited, and the waivers that end.
	b.do(chromedp.EmulateViewport(1200, 1620))
	b.open(page)
	b.want(`text("h1") + " " + text("header code") + " " + performance.getEntriesByType("resource").length`, "plangate audit of acme settings.yaml 0")
	b.want(`text("#ending .counts")`, "network, expired|payments, expiring|research, in use")
	b.want(`text("#waivers li:last-child q")`, "</script><b>old</b>")
	b.want(`text("#since .chip")`, "11 newly blocked|5 no longer blocked|1 no longer read|1 new|10 worse|0 better|5 fixed|127 still there|1 not comparable")
	b.want(`text("#since .dim").includes("differ") + " " + text(".tiles .blocked")`, "true 117 blocked was 112")
	b.want(`text('#changes [data-name="search-000"][data-rule="same-state-cluster"] .counts')`, "1 failure → not read")
	b.want(`text("#gaps a") + " " + text("#overrides .status")`, "20 where the run task is only advisory in force")

	// A team's filter is exact, and the whole page follows it.
	b.want(`text("#teams tbody tr:first-child")`, "retail 31 was 30 5 66 2")
	click(`#teams a[href="#team=platform"]`)
	b.want(`text(".tiles .blocked") + " " + text('#totals [data-rule="same-state-cluster"]')`, "29 blocked was 28 same-state-cluster 12")
	b.want(`text("#teams td:first-child") + " " + text("#waivers .title b") + " " + shown("#overrides").length`, "platform edge-00*|lab-* 0")
	click(".tiles .blocked a")
	b.want(count+` + " " + document.activeElement.innerText`, "29 of 400 Workspaces, the most harmful first")
	click("#clear")

	click(`#ways a[href="#way=split"]`)
	b.want(count, "49 of 400")
	click("#clear")

	// Waivers have a filter of their own.
	click(`#waiver-counts .expired`)
	b.want(count+` + " " + text("#waivers .status") + " " + document.activeElement.innerText`, "10 of 400 expired Waivers")
	click("#clear")
	click(`nav [data-section="changes"]`)
	b.want(`document.activeElement.closest("section").id`, "changes")

	// A link to a rule that is fixed by now says so.
	b.open(page + "#rule=unconfigured-provider")
	b.want(count+` + " " + text("#nothing")`, "0 of 400 None is left: no workspace has unconfigured-provider.")
	b.open(page)

	// The teardown is first, and rows say what each rule does.
	b.want(count+` + " " + shown(".workspace")[0].dataset.name`, "400 of 400 warehouse-000")
	b.want(`text('[data-name="cluster-007"] summary .chip')`, "expiring-token warns|expiring-waiver warns|same-state-cluster waived")
	b.want(`text('[data-name="cluster-001"] summary .counts')`, "1 failure, 1 warning; 1 workload; way out: split")

	// A status goes with its rule.
	typeIn("#rule", "kubeconfig")
	b.want(count, "87 of 400")
	typeIn("#status", "blocked")
	b.want(count, "67 of 400")
	click("#clear")
	click(`#totals a[href="#rule=kubeconfig-provider&status=waived"]`)
	b.want(count, "20 of 400")
	click("#clear")
	click(`#totals a[href="#rule=same-state-cluster&status=waived"]`)
	b.want(`text(".workspace .title b")`, "cluster-007")

	// A finding has its risk and its link. A reload, a link and Back keep the place.
	click(`.workspace[data-name="cluster-007"] summary`)
	const finding = `.workspace[open] article[data-rule="expiring-token"]`
	b.want(`text('`+finding+` dt') + shown('`+finding+` a')[0].href.split("/").pop()`, "Risk|Fixexpiring-token.md")
	b.want(`shown(".workspace[open] .origin a")[0].href.includes("/app/acme/workspaces/cluster-007/runs/run-")`, "true")
	b.do(chromedp.Reload())
	b.want(count+" + "+opened, "1 of 400cluster-007")
	back()
	b.want(count+" + "+opened, "1 of 400")
	back()
	b.want(count, "400 of 400")
	b.open(page + "#text=edge&open=edge-003")
	b.want(count+" + "+opened, "67 of 400edge-003")

	// The search takes several words, from anywhere.
	for words, want := range map[string]string{
		"PAYMENTS": "1", "research logistics": "5", "node_access cluster-00": "10", "queued finished": "2", "env=prod stale": "164", "edge nowhere": "0",
	} {
		click("#clear")
		typeIn("#text", words)
		b.want(count, want+" of 400")
	}
	back()
	b.want(count, "400 of 400")
	click("#since .fixed")
	b.want(count+` + " " + shown("#changes li").length`, "5 of 400 10")

	b.open(page + "#open=warehouse-000")
	b.want("document.activeElement.blur() ?? void scrollTo(0, 0)", "undefined")
	b.save("desktop.png", chromedp.CaptureScreenshot())

	// A printout holds the findings of what the filter shows.
	b.open(page + "#text=cluster-007")
	b.save("print.pdf", chromedp.PrintToPDF())
	b.want(`shown("#changes li").length + " " + shown("#waivers li").length + " " + shown("tbody tr").length`, "2 1 4")
	b.open(page + "#rule=kubeconfig-provider&status=waived")
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
	must(t, err)
	b.want(`shown('article[data-rule="kubeconfig-provider"]').length + " " + shown("form").length`, "20 0")
	_, err = chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "screen"})
	must(t, err)

	// On a phone, with everything open.
	b.do(chromedp.EmulateViewport(390, 844))
	b.open(page + "#open=cluster-000&text=000")
	b.save("phone.png", chromedp.FullScreenshot(100))
	b.open(page)
	b.want(`shown("details").forEach(d => d.open = true) ?? document.documentElement.scrollWidth <= innerWidth`, "true")
	b.want(brokenWords, "")

	// A name stays text.
	sh := shell{t: t, dir: t.TempDir()}
	write(t, filepath.Join(sh.dir, "repos", hostileName, "main.tf"), read(t, top, "examples/same-state/main.tf"))
	sh.try(plangate, "audit", filepath.Join(sh.dir, "repos"), "--html=audit.html").expect(t, 1)
	b.open(filepath.Join(sh.dir, "audit.html"))
	b.want(`text(".title b") + document.title + document.images.length`, hostileName+"plangate audit of repos0")

	// A large report is packed, and works the same.
	for i := range 500 {
		write(t, filepath.Join(sh.dir, "repos", fmt.Sprintf("team-%d/root-%d", i%12, i), "main.tf"), read(t, top, "examples/same-state/main.tf"))
	}
	sh.try(plangate, "audit", filepath.Join(sh.dir, "repos"), "--html=audit.html").expect(t, 1)
	outcome{stdout: read(t, sh.dir, "audit.html")}.expect(t, 0, `data-packed="`)
	b.open(filepath.Join(sh.dir, "audit.html") + "#team=team-1&open=team-1/root-13")
	b.want(count+` + " " + shown("article").length + " " + document.images.length`, "42 of 501 2 0")
}
