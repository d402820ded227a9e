package browser

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Swipe drags a finger down from the top of the element that a selector finds, by some pixels.
func (b *Browser) Swipe(selector string, down float64) {
	b.t.Helper()
	at := Eval[struct{ X, Y float64 }](b, fmt.Sprintf("(({x, y}) => ({x: x + 20, y: y + 20}))(document.querySelector(%s).getBoundingClientRect())", quote(selector)))
	b.do("swiping "+selector, func(ctx context.Context) (err error) {
		const steps = 10
		for step := 0; step <= steps+1 && err == nil; step++ {
			touch := input.DispatchTouchEventParams{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: at.X, Y: at.Y + down*float64(step)/steps}}}
			if step == 0 {
				touch.Type = "touchStart"
			} else if step > steps {
				touch.Type, touch.TouchPoints = "touchEnd", []*input.TouchPoint{}
			}
			_, err = chromedp.Call(ctx, input.DispatchTouchEvent, touch)
		}
		return err
	})
}
