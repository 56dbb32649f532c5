// Package browser tests the HTML report in Chromium.
package browser

import (
	"context"
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/racer/racer/reports"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this folder")

func TestPage(t *testing.T) {
	browser := startBrowser(t)
	for name, test := range map[string]func(*tab){
		"shows the story": showsTheStory, "hostile names": hostileNames, "keyboard": keyboard, "themes": themes,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, closeTab := chromedp.NewContext(browser)
			defer closeTab()
			test(&tab{T: t, ctx: ctx})
		})
	}
}

func showsTheStory(t *tab) {
	t.open(oneFinding(t))
	for selector, want := range map[string]string{
		".overview tbody th":          "prune-recreated/by-name",
		".timeline th.lane.rival":     "rival",
		".lane.subject .deciding":     "LIST ConfigMap default app=demo",
		".lane.subject .damaging":     "internal/prune.go:38",
		".lane.rival .diff ins":       `"rival-1"`,
		".timeline + .timeline":       "Control: rival first",
		".fix":                        "client.Preconditions{UID: &uid}",
		".command":                    "racer replay 'my traces/by-name.trace.json'",
		".grid tr:has(.failed) > th":  "recreate-stranger ConfigMap default/web",
		".grid thead th:nth-child(3)": "before DELETE ConfigMap default/web",
	} {
		if got := eval[string](t, `document.querySelector('`+selector+`')?.innerText ?? ''`); !strings.Contains(got, want) {
			t.Errorf("%s shows %q, want %q", selector, got, want)
		}
	}
	t.expect("the control stands beside the story", `(([a, b]) => a.top == b.top && a.right <= b.left)(
		[...document.querySelectorAll('.timeline')].map(e => e.getBoundingClientRect()))`)
	t.picture("finding")
	t.do(chromedp.EmulateViewport(390, 800))
	t.expect("a phone need not scroll the page sideways", noSidewaysScroll)
	t.picture("phone")
}

const noSidewaysScroll = `document.documentElement.scrollWidth <= document.documentElement.clientWidth`

func hostileNames(t *tab) {
	const markup = `</pre></td></style>"'><img src=x onerror=alert(1)><script>alert(1)</script><a href=x>`
	const elements = `[...document.querySelectorAll('*')].map(e => e.tagName + e.getAttributeNames()).join()`
	t.open(sample(t))
	want := eval[string](t, elements)

	hostile := strings.ReplaceAll(markup, `"`, `\"`) + `\u202e` + strings.Repeat("W", 300)
	var pairs []string
	for _, word := range []string{"web", "db", "by-name", "prune.go", "retrying", "timed out", "internal.Run", "decide anew", "spec.paused"} {
		pairs = append(pairs, word, word+hostile)
	}
	t.open(sample(t, pairs...))
	if eval[string](t, elements) != want {
		t.Error("hostile names changed the page's elements or attributes")
	}
	t.unfold()
	if got := eval[string](t, `document.body.innerText`); !strings.Contains(got, markup+`\u202e`) || strings.Contains(got, "\u202e") {
		t.Error("hostile names are not shown as text")
	}
	t.expect("long names wrap", noSidewaysScroll)
}

func keyboard(t *tab) {
	t.open(sample(t))
	tabTo := func(selector string) {
		t.Helper()
		for range 100 {
			t.do(chromedp.KeyEvent(kb.Tab))
			t.expect("the focus is visible", `getComputedStyle(document.activeElement).outlineStyle != 'none'`)
			if eval[bool](t, `document.activeElement.matches('`+selector+`')`) {
				return
			}
		}
		t.Fatalf("Tab does not reach %s", selector)
	}
	const folded = `document.getElementById('s5-f1').parentElement`
	tabTo(`.skip`)
	tabTo(`a[href="#s5-f1"]`)
	t.expect("an expected finding starts folded", "!"+folded+".open")
	t.do(chromedp.KeyEvent(kb.Enter))
	t.await(folded + ".open")
	tabTo(`#s5-f1 .scroll`)
	tabTo(`#s5 .grid > summary`)
	t.do(chromedp.KeyEvent(kb.Enter))
	t.await(`document.querySelector('#s5 .grid').open`)
	t.expect("every link has a target", `[...document.links].every(a => document.querySelector(a.hash))`)
}

// luminance and faintText follow WCAG 2, whose level AA asks for a contrast of 4.5.
const (
	luminance = `(color => color.match(/[\d.]+/g).slice(0, 3).map(c => c / 255)
		.map(c => c <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4)
		.reduce((sum, c, i) => sum + c * [.2126, .7152, .0722][i], 0))`
	faintText = `[...document.querySelectorAll('body *')].filter(e => {
		if (![...e.childNodes].some(n => n.nodeType == Node.TEXT_NODE && n.data.trim())) return false
		let back = e
		while (getComputedStyle(back).backgroundColor == 'rgba(0, 0, 0, 0)') back = back.parentElement
		const pair = [getComputedStyle(e).color, getComputedStyle(back).backgroundColor].map(` + luminance + `)
		return (Math.max(...pair) + .05) / (Math.min(...pair) + .05) < 4.5
	}).map(e => e.outerHTML.slice(0, 80))`
)

func themes(t *tab) {
	t.open(sample(t))
	t.unfold()
	for _, theme := range []string{"light", "dark"} {
		_, err := chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
		})
		t.must(err)
		if got := eval[float64](t, luminance+`(getComputedStyle(document.body).backgroundColor)`); (got < .5) != (theme == "dark") {
			t.Errorf("the %s page has a luminance of %.2f", theme, got)
		}
		if faint := eval[[]string](t, faintText); len(faint) > 0 {
			t.Errorf("hard to read in %s: %q", theme, faint)
		}
		t.picture(theme)
	}
}

// sample loads the stored report, after replacing text in it.
func sample(t *tab, oldNew ...string) *reports.Report {
	data, err := os.ReadFile("../../reports/testdata/v1/report.json")
	t.must(err)
	path := filepath.Join(t.TempDir(), "report.json")
	t.must(os.WriteFile(path, []byte(strings.NewReplacer(oldNew...).Replace(string(data))), 0o600))
	report, err := reports.Load(path)
	t.must(err)
	return report
}

func oneFinding(t *tab) *reports.Report {
	result := sample(t).Scenarios[0]
	result.Findings, result.Expected = result.Findings[:1], nil
	return &reports.Report{Scenarios: []*reports.Result{result}}
}

func startBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	// Without this, chromedp looks for Chrome in its usual places.
	if path, err := exec.LookPath("chromium"); err == nil {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("these tests need Chromium or Chrome on PATH: %v", err)
	}
	return ctx
}

type tab struct {
	*testing.T
	ctx context.Context
}

// open shows the report from a file, and fails the test if the page asks for anything else.
func (t *tab) open(report *reports.Report) {
	path := filepath.Join(t.TempDir(), "report.html")
	t.must(reports.WriteFile(path, report.WriteHTML))
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()

	var lock sync.Mutex
	var requests []string
	// The page must be harmless even without its security policy.
	_, err := chromedp.Call(t.ctx, page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true})
	t.must(err)
	t.do(chromedp.EmulateViewport(1366, 900))
	t.must(chromedp.Listen(t.ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(sent.Request.URL, "data:") {
			lock.Lock()
			defer lock.Unlock()
			requests = append(requests, sent.Request.URL)
		}
	}))
	t.do(chromedp.Navigate(address))
	t.expect("the page has no script", `document.scripts.length == 0`)
	lock.Lock()
	defer lock.Unlock()
	if !slices.Equal(requests, []string{address}) {
		t.Errorf("the page made the requests %q", requests)
	}
}

func (t *tab) unfold() {
	t.expect("there is something to unfold", `[...document.querySelectorAll('details')].map(d => d.open = true).length > 0`)
}

func (t *tab) picture(name string) {
	if *screenshots != "" {
		png, err := chromedp.Run(t.ctx, chromedp.FullScreenshot(100))
		t.must(err)
		t.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644))
	}
}

func (t *tab) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *tab) do(action chromedp.Action[chromedp.Void]) {
	t.Helper()
	t.must(chromedp.Do(t.ctx, action))
}

func (t *tab) expect(what, condition string) {
	t.Helper()
	if !eval[bool](t, condition) {
		t.Errorf("not true: %s", what)
	}
}

func (t *tab) await(condition string) {
	t.Helper()
	_, err := chromedp.Run(t.ctx, chromedp.Poll[bool](condition, chromedp.WithPollingInterval(10*time.Millisecond)))
	t.must(err)
}

func eval[T any](t *tab, expression string) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](expression))
	t.must(err)
	return value
}
