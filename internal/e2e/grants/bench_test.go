//go:build unix

package grants

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/tailgate-dev/tailgate/internal/testkit"
)

// BenchmarkToolCall has each action take turns through a grant, with the MCP SDK
// on loopback, and by chromedp in a Chromium of its own. It reports the medians.
func BenchmarkToolCall(b *testing.B) {
	needChromium(b)
	m, s := upWithShop(b)
	a := overHTTP(b, m.Grant("shop", "browser"), m.Anonymous().HTTP)
	a.does("navigate", args{"path": "/"}, "Sign up")
	page := a.does("snapshot", nil, "Count")

	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800), chromedp.Navigate(s.URL)); err != nil {
		b.Fatal(err)
	}
	failure := func(_ any, err error) error { return err }

	for _, action := range []struct {
		tool   string
		with   args
		direct func() error
	}{
		{"click", args{"ref": refOf(b, page, `button "Count 0"`)}, func() error { return chromedp.Do(ctx, chromedp.Click(chromedp.CSS("body > button"))) }},
		{"type", args{"ref": refOf(b, page, `textbox "Name"`), "text": "Sam"}, func() error {
			return errors.Join(chromedp.Do(ctx, chromedp.Focus(chromedp.CSS("[name=name]"))),
				failure(chromedp.Run(ctx, chromedp.Evaluate[bool](`document.execCommand("selectAll")`))),
				failure(chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: "Sam"})))
		}},
		{"snapshot", nil, func() error {
			return failure(chromedp.Call(ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{}))
		}},
		{"screenshot", nil, func() error { return failure(chromedp.Run(ctx, chromedp.CaptureScreenshot())) }},
		{"navigate", args{"path": "/"}, func() error { return chromedp.Do(ctx, chromedp.Navigate(s.URL)) }},
	} {
		b.Run(action.tool, func(b *testing.B) {
			var granted, direct []time.Duration
			for b.Loop() {
				began := time.Now()
				a.does(action.tool, action.with, "Page /")
				between := time.Now()
				if err := action.direct(); err != nil {
					b.Fatal(err)
				}
				granted, direct = append(granted, between.Sub(began)), append(direct, time.Since(between))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMS(granted), "grant-ms")
			b.ReportMetric(medianMS(direct), "chromedp-ms")
		})
	}
}

func medianMS(times []time.Duration) float64 { return testkit.Median(times).Seconds() * 1000 }
