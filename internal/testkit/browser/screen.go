package browser

import (
	"context"
	"os"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// A Screen is a size in CSS pixels, and a way of pointing.
type Screen struct {
	Width, Height int64
	Touch         bool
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
	var opts []chromedp.EmulateViewportOption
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

// Screenshot writes what is on the screen to a PNG file.
func (b *Browser) Screenshot(path string) {
	b.t.Helper()
	b.do("taking a screenshot", func(ctx context.Context) error {
		png, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
		if err != nil {
			return err
		}
		return os.WriteFile(path, png, 0o600)
	})
}
