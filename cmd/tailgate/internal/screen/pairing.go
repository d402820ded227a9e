package screen

import (
	"strings"

	"rsc.io/qr"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/tailnet"
)

const (
	// quietZone is the margin that scanners need, in modules.
	quietZone = 2
	// whiteOnBlack names both colours, so that the code is right in any theme.
	whiteOnBlack style = "38;5;231;48;5;16"
)

// Pairing shows a pairing code. It draws a QR code only if a phone could open it.
func (s *Screen) Pairing(code api.PairingCode) {
	until := When(code.ExpiresAt)
	if code.Reach == api.ReachComputer {
		s.Linef("Pairing link (this computer only; one use, until %s):", until)
		s.styledf(bold, "  %s", code.URL)
		return
	}
	s.Linef("Scan this with your phone's camera (one use, until %s):", until)
	s.qr(code.URL)
	s.Linef("  Link  %s", code.URL)
	s.styledf(bold, "  Code  %s", code.Code)
	if strings.HasPrefix(code.URL, "http:") {
		s.styledf(red, "This address is not encrypted: whoever can watch the network can take over your agents.")
	}
}

// qr draws two rows of modules a line, with the light ones as ink.
func (s *Screen) qr(content string) {
	code, err := qr.Encode(content, qr.L)
	if err != nil {
		return // too long for a QR code; the link still shows
	}
	var lines []string
	for y := -quietZone; y < code.Size+quietZone; y += 2 {
		var line strings.Builder
		for x := -quietZone; x < code.Size+quietZone; x++ {
			switch top, bottom := code.Black(x, y), code.Black(x, y+1); {
			case top && bottom:
				line.WriteRune(' ')
			case top:
				line.WriteRune('▄')
			case bottom:
				line.WriteRune('▀')
			default:
				line.WriteRune('█')
			}
		}
		lines = append(lines, line.String())
	}
	s.styledf(whiteOnBlack, "%s", strings.Join(lines, "\n"))
}

// WhyNoPhone says what stands between this computer and a link for a phone.
func (s *Screen) WhyNoPhone(node *tailnet.Status) {
	if node == nil {
		s.Linef("To pair a phone, start the relay with --tailnet, or give it --public-url.")
		return
	}
	s.hanging(plain, "", "A phone cannot reach this computer yet. "+node.Advice())
}
