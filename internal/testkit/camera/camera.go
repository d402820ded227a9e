// Package camera reads a QR code off a terminal as a phone does: as a picture,
// and with a decoder that shares nothing with the encoder.
package camera

import (
	"image"
	"image/draw"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"
)

const (
	blocks = "█▀▄"
	// cell is the width of a character in pixels, and half its height.
	cell = 6
)

// Sees reports whether any of a QR code is on the screen.
func Sees(screen string) bool { return strings.ContainsAny(screen, blocks) }

// Scan returns the content of the last QR code on a screen of light text on black.
func Scan(t testing.TB, screen string) string {
	t.Helper()
	var rows []string
	for _, row := range slices.Backward(strings.Split(screen, "\n")) {
		if Sees(row) {
			rows = slices.Insert(rows, 0, row)
		} else if len(rows) > 0 {
			break
		}
	}
	if len(rows) == 0 || strings.Trim(rows[0], "█") != "" {
		t.Fatalf("no QR code has its top margin on this screen:\n%s", screen)
	}
	bitmap, err := gozxing.NewBinaryBitmapFromImage(photograph(rows))
	if err != nil {
		t.Fatal(err)
	}
	// Left to search the picture, the decoder is misled by the data of some valid codes.
	code, err := qrcode.NewQRCodeReader().Decode(bitmap, map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_PURE_BARCODE: true})
	if err != nil {
		t.Fatalf("no QR code can be read (%v) on this screen:\n%s", err, screen)
	}
	return code.GetText()
}

func photograph(rows []string) image.Image {
	picture := image.NewGray(image.Rect(0, 0, utf8.RuneCountInString(rows[0])*cell, 2*len(rows)*cell))
	light := func(x, y int) {
		draw.Draw(picture, image.Rect(0, 0, cell, cell).Add(image.Pt(x, y).Mul(cell)), image.White, image.Point{}, draw.Src)
	}
	for y, row := range rows {
		for x, char := range []rune(row) {
			if char == '█' || char == '▀' {
				light(x, 2*y)
			}
			if char == '█' || char == '▄' {
				light(x, 2*y+1)
			}
		}
	}
	return picture
}
