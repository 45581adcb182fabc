//go:build integration

package integration

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func TestTheAuditPageWorksInABrowser(t *testing.T) {
	const hostile = `<img src=x onerror="document.title='run'">`
	sh := shell{t: t, dir: t.TempDir()}
	for name, example := range map[string]string{"shop/prod": "same-state", "shop/apps": "split-state", hostile: "same-state"} {
		write(t, filepath.Join(sh.dir, "repos", name, "main.tf"), read(t, top, "examples", example, "main.tf"))
	}
	write(t, filepath.Join(sh.dir, "repos/broken/main.tf"), "resource {")
	write(t, filepath.Join(sh.dir, "settings.yaml"), "waivers: [{rule: ambient-kubectl, reason: </script><b>old</b>, owner: platform}]")
	sh.try(plangate, "audit", "repos", "--settings=settings.yaml", "--html=audit.html").expect(t, 1, "2 blocked", "1 clean", "1 not read")

	chromium, err := exec.LookPath("chromium")
	must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	defer stopBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()

	const visible = `[...document.querySelectorAll("details")].filter(d => d.checkVisibility()).map(d => d.querySelector("b").innerText).join()`
	for _, step := range []struct {
		action       chromedp.Action[chromedp.Void]
		script, want string
	}{
		{chromedp.Navigate("file://" + filepath.Join(sh.dir, "audit.html")), visible, hostile + ",shop/prod,shop/apps"},
		{chromedp.Sleep(0), `document.title + document.images.length + performance.getEntriesByType("resource").length`, "plangate audit of repos00"},
		{chromedp.Sleep(0), `document.querySelector("#unused td:nth-child(5)").innerText`, "</script><b>old</b>"},
		{chromedp.SendKeys(chromedp.CSS("#text"), "SHOP"), visible, "shop/prod,shop/apps"},
		{chromedp.SendKeys(chromedp.CSS("#rule"), "same"), visible + ` + " " + document.getElementById("shown").value`, "shop/prod 1 of 3"},
		{chromedp.Click(chromedp.CSS(`details[data-name="shop/prod"] summary`)), `document.querySelector("details[open] .chain li:last-child").innerText`, "aws_eks_cluster.main"},
	} {
		must(t, chromedp.Do(ctx, step.action))
		got, err := chromedp.Run(ctx, chromedp.Evaluate[string](step.script))
		if must(t, err); got != step.want {
			t.Errorf("%s is %q, want %q", step.script, got, step.want)
		}
	}
}
