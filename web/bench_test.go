package web_test

import (
	"fmt"
	"testing"

	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/browser"
	"github.com/tailgate-dev/tailgate/internal/testkit/rig"
)

// painted promises the page's time just after the first frame in which a condition holds.
const painted = `(holds) => new Promise(function check(done) {
	requestAnimationFrame(() => holds() ? setTimeout(() => done(performance.now())) : check(done));
})`

// slowPhone returns a paired browser whose processor is four times slower, and whose service worker is in charge.
func slowPhone(b *testing.B, desk *rig.Machine) *browser.Browser {
	p := browser.Start(b, browser.Options{})
	p.Open(desk.Code().URL)
	p.WaitFor(`navigator.serviceWorker.controller && document.querySelector("a.card")`)
	p.SlowDown(4)
	return p
}

// series holds samples by name.
type series map[string][]float64

func (s series) add(name string, value float64) { s[name] = append(s[name], value) }

func (s series) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for name, values := range s {
		b.ReportMetric(testkit.Median(values), name)
	}
}

// BenchmarkFirstLoad adds up the page, scripts and styles that a new browser has fetched when the first screen shows.
func BenchmarkFirstLoad(b *testing.B) {
	desk := rig.Start(b)
	sizes := series{}
	for b.Loop() {
		p := browser.Start(b, browser.Options{})
		p.Open(desk.URL)
		p.WaitText("Pair this device")
		for name, field := range map[string]string{"sent-KiB": "encodedBodySize", "unpacked-KiB": "decodedBodySize"} {
			sizes.add(name, browser.Eval[float64](p, `performance.getEntries()
				.filter((entry) => entry.entryType === "navigation" || entry.name.includes("/assets/"))
				.reduce((sum, entry) => sum + entry.`+field+`, 0) / 1024`))
		}
	}
	sizes.report(b)
}

// BenchmarkWarmStart times a start up to a list of 30 sessions, beside a page that is only the app's icon.
func BenchmarkWarmStart(b *testing.B) {
	desk := rig.Start(b)
	wire := desk.Script().Dial(desk.HostID)
	for i := range 30 {
		wire.Create("demo").Turn(fmt.Sprint("Task ", i))
	}
	p := slowPhone(b, desk)
	p.OnEveryPage(`window.shown = (` + painted + `)(() => document.querySelector("a.card, svg:root"))`)
	times := series{}
	for b.Loop() {
		for name, path := range map[string]string{"icon-ms": "/icon.svg", "list-ms": "/"} {
			p.Open("about:blank")
			p.Open(desk.URL + path)
			times.add(name, browser.Eval[float64](p, `shown`))
		}
	}
	times.report(b)
}

// BenchmarkLongSession times opening a session of 20,000 events that is not cached, and typing in it, beside one of a single turn.
func BenchmarkLongSession(b *testing.B) {
	desk := rig.Start(b)
	sessions := map[string]string{"short": longSession(b, desk, 0).ID, "long": longSession(b, desk, 20_000).ID}
	p := slowPhone(b, desk)
	times := series{}
	for b.Loop() {
		for name, id := range sessions {
			p.WaitFor(`(location.hash = "#/") && !` + transcript)
			p.Reload()
			p.WaitFor(`document.querySelector("a.card")`)
			times.add(name+"-tail-ms", browser.Eval[float64](p, `(async () => {
				for (const key of Object.keys(localStorage)) if (key.includes(":session:")) localStorage.removeItem(key);
				const began = performance.now();
				location.hash = "#/sessions/`+id+`";
				return await (`+painted+`)(() => `+transcript+`?.textContent.includes("The end")) - began;
			})()`))
			times.add(name+"-elements", browser.Eval[float64](p, `document.querySelectorAll("*").length`))

			p.Type("Message", "typing")
			p.WaitFor(`(addEventListener("keydown", ({timeStamp}) => {
				window.echoed = (` + painted + `)(() => true).then((now) => now - timeStamp);
			}), true)`)
			for range 10 {
				p.Press("x")
				times.add(name+"-key-ms", browser.Eval[float64](p, `echoed`))
			}
		}
	}
	times.report(b)
}
