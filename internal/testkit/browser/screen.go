package browser

import (
	"context"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// A Screen is a size in CSS pixels, and a way of pointing.
type Screen struct {
	Width, Height int64
	Touch         bool
	// Density is the device pixels to a CSS pixel. Zero means one.
	Density float64
}

// The screens that the app is designed for.
var (
	Phone      = Screen{Width: 390, Height: 844, Touch: true}
	SmallPhone = Screen{Width: 320, Height: 568, Touch: true}
	Laptop     = Screen{Width: 1440, Height: 900}
)

// Resize moves the page to another screen.
func (b *Browser) Resize(s Screen) {
	b.t.Helper()
	opts := []chromedp.EmulateViewportOption{chromedp.EmulateScale(max(s.Density, 1))}
	if s.Touch {
		opts = append(opts, chromedp.EmulateMobile, chromedp.EmulateTouch)
	}
	b.do("resizing", func(ctx context.Context) error {
		return chromedp.Do(ctx, chromedp.EmulateViewport(s.Width, s.Height, opts...))
	})
}

// SetTheme sets the system's colour scheme: "light" or "dark".
func (b *Browser) SetTheme(scheme string) {
	b.t.Helper()
	b.do("setting the theme", func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	})
}

// SlowDown makes the page's processor so many times slower.
func (b *Browser) SlowDown(times float64) {
	b.t.Helper()
	b.do("slowing down", func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: times})
		return err
	})
}

// Screenshot writes what is on the screen to a file: a small WebP if it is named so, and otherwise a PNG.
func (b *Browser) Screenshot(path string) {
	b.t.Helper()
	var params page.CaptureScreenshotParams
	if filepath.Ext(path) == ".webp" {
		params = page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatWebp, Quality: new(int64(75))}
	}
	b.do("taking a screenshot", func(ctx context.Context) error {
		shot, err := chromedp.Call(ctx, page.CaptureScreenshot, params)
		if err != nil {
			return err
		}
		return os.WriteFile(path, shot.Data, 0o600)
	})
}
