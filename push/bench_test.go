package push

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/testkit"
	"github.com/tailgate-dev/tailgate/internal/testkit/pushservice"
	"github.com/tailgate-dev/tailgate/push/internal/sender"
)

// BenchmarkFanOut times one message to 1,000 subscriptions, from the post to the last call, in
// turns with the library alone: in a plain loop, and with as many calls at once as the inbox makes.
func BenchmarkFanOut(b *testing.B) {
	const devices = 1000
	var calls sync.WaitGroup
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusCreated)
		calls.Done()
	}))
	defer service.Close()
	inbox, keys := open(b, service.URL), pushservice.New(b)
	var subscriptions []webpush.Subscription
	for i := range devices {
		req := api.PushRequest{Endpoint: fmt.Sprint(service.URL, "/", i), Keys: keys.Subscribe("").Request.Keys}
		_, err := inbox.subscribe(api.Caller{ID: fmt.Sprint(i), Person: api.Owner, Scopes: api.AllScopes()}, req)
		must(b, err)
		subscriptions = append(subscriptions, webpush.Subscription{Endpoint: req.Endpoint, Keys: webpush.Keys{P256dh: req.Keys.P256dh, Auth: req.Keys.Auth}})
	}
	private, public, err := webpush.GenerateVAPIDKeys()
	must(b, err)
	options := webpush.Options{
		HTTPClient: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: sender.MaxCalls}},
		Subscriber: "owner@example.com", TTL: 60, VAPIDPrivateKey: private, VAPIDPublicKey: public,
	}
	bare := func(workers int) {
		var loops sync.WaitGroup
		for share := range slices.Chunk(subscriptions, (devices+workers-1)/workers) {
			loops.Go(func() {
				for _, s := range share {
					resp, err := webpush.SendNotification([]byte(`{"title":"Deployed"}`), &s, &options)
					if err != nil {
						panic(err)
					}
					_ = resp.Body.Close()
				}
			})
		}
		loops.Wait()
	}
	timed := func(send func()) time.Duration {
		time.Sleep(300 * time.Millisecond) // the last round's results reach the disk in nobody's time
		calls.Add(devices)
		start := time.Now()
		send()
		calls.Wait()
		return time.Since(start)
	}

	var ours, loop, parallel []time.Duration
	for round := 0; b.Loop(); round++ {
		loop = append(loop, timed(func() { bare(1) }))
		parallel = append(parallel, timed(func() { bare(sender.MaxCalls) }))
		ours = append(ours, timed(func() {
			caller := api.DeskCaller()
			caller.Name = fmt.Sprint(round) // or the rounds would be one burst
			_, err := inbox.post(caller, api.MessageRequest{Title: "Deployed"})
			must(b, err)
		}))
	}
	b.ReportMetric(0, "ns/op")
	for unit, took := range map[string][]time.Duration{"pushes/s": ours, "loop-pushes/s": loop, "parallel-pushes/s": parallel} {
		b.ReportMetric(devices/testkit.Median(took).Seconds(), unit)
	}
}

// BenchmarkFirstPage reads a small inbox and a huge one in turns, all unread.
func BenchmarkFirstPage(b *testing.B) {
	small, huge := open(b), open(b)
	fill(b, small, "host.session", 100)
	fill(b, huge, "host.session", 100_000)
	took := map[*Inbox][]time.Duration{}
	for b.Loop() {
		for _, inbox := range []*Inbox{small, huge} {
			w, start := httptest.NewRecorder(), time.Now()
			must(b, inbox.servePage(w, httptest.NewRequest(http.MethodGet, "/v1/inbox", nil), api.DeskCaller()))
			took[inbox] = append(took[inbox], time.Since(start))
			var page api.InboxPage
			if err := json.NewDecoder(w.Body).Decode(&page); err != nil || len(page.Messages) != defaultPage {
				b.Fatalf("%d messages: %v", len(page.Messages), err)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, inbox := range map[string]*Inbox{"100-p50-µs": small, "100000-p50-µs": huge} {
		b.ReportMetric(float64(testkit.Median(took[inbox]).Microseconds()), unit)
	}
}
