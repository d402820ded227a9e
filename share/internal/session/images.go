package session

import (
	"net/http"
	"slices"
	"time"

	"github.com/tailgate-dev/tailgate/internal/api"
	"github.com/tailgate-dev/tailgate/internal/sqlite"
	"github.com/tailgate-dev/tailgate/internal/text"
	"github.com/tailgate-dev/tailgate/internal/wire"
	"github.com/tailgate-dev/tailgate/share/internal/agent"
)

const (
	maxImage         = 25 << 20
	maxPromptImages  = 10
	maxSessionImages = 256 << 20
	// minPiece is what a piece counts as at least, so that tiny ones are bounded too.
	minPiece = 32 << 10
	// imageRetention outlasts the day for which a relay holds a prompt.
	imageRetention = 48 * time.Hour
)

// Attach stages an image, or a further piece of one.
func (s *Session) Attach(caller api.Caller, p wire.AttachParams) (wire.Attachment, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	image := wire.Attachment{Path: "image:" + newID(), Mime: http.DetectContentType(p.Content), Filename: text.Line(p.Filename, maxTitle)}
	var err error
	if p.Path != "" {
		image, err = s.image(caller, p.Path)
	} else if err = s.m.cfg.DB.Append(oldImages()); err != nil {
		err = s.m.storageError(err)
	}
	switch {
	case err != nil:
		return image, err
	case len(p.Content) == 0 || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.Mime):
		return image, wire.InvalidParams.Errorf("Send a PNG, JPEG, GIF or WebP image.").In("content_base64")
	case p.Offset >= 0 && p.Offset <= image.Bytes-len(p.Content):
		return image, nil // a repeat
	case p.Offset != image.Bytes:
		return image, wire.InvalidParams.Errorf("The next piece starts at %d.", image.Bytes).In("offset")
	case image.Bytes+len(p.Content) > maxImage:
		return image, wire.InvalidParams.Errorf("The image is over the limit of 25 MiB. Shrink it.").In("content_base64")
	}
	return s.storePieceLocked(caller, image, p.Content)
}

func (s *Session) storePieceLocked(caller api.Caller, image wire.Attachment, piece []byte) (wire.Attachment, error) {
	query := sqlite.SQL(`SELECT ifnull(sum(max(length(data), ?)), 0) FROM images WHERE session = ?`, minPiece, s.num)
	kept, _, err := sqlite.One(s.m.cfg.DB, query, sqlite.Column[int])
	if err != nil {
		return image, s.m.storageError(err)
	}
	if kept+len(piece) > maxSessionImages {
		return image, wire.LimitReached.Errorf("This session holds its limit of 256 MiB of images. Start a new one.")
	}
	err = s.commitLocked(func(c *change) error {
		c.write(`INSERT INTO images VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, c.Num, image.Path, image.Bytes, caller.ID, image.Mime, image.Filename, c.now.UnixMilli(), piece)
		return nil
	})
	image.Bytes += len(piece)
	return image, err
}

// oldImages drops those past their retention, in every session where no prompt may be waiting for one.
func oldImages() sqlite.Statement {
	return sqlite.SQL(`DELETE FROM images WHERE path IN (
		SELECT path FROM images WHERE added_at < ? AND session NOT IN (SELECT session FROM admissions WHERE status != 'terminal'
			UNION SELECT num FROM sessions WHERE sign_in_for != ''))`,
		time.Now().Add(-imageRetention).UnixMilli())
}

// image returns one that caller has staged.
func (s *Session) image(caller api.Caller, path string) (wire.Attachment, error) {
	query := sqlite.SQL(`SELECT path, mime, filename, start + length(data) FROM images WHERE session = ? AND path = ? AND principal = ? ORDER BY start DESC`, s.num, path, caller.ID)
	image, found, err := sqlite.One(s.m.cfg.DB, query, func(a *wire.Attachment) []any { return []any{&a.Path, &a.Mime, &a.Filename, &a.Bytes} })
	if err != nil {
		return image, s.m.storageError(err)
	}
	if !found {
		return image, wire.InvalidParams.Errorf("You have staged no such image in this session, or it has lapsed. Attach it again.").In("attachments")
	}
	return image, nil
}

// stagedLocked returns the images that a prompt names, as they are now.
func (s *Session) stagedLocked(caller api.Caller, named []wire.ImageRef) (images []wire.Attachment, err error) {
	if len(named) > maxPromptImages {
		return nil, wire.InvalidParams.Errorf("A prompt may have %d images at most.", maxPromptImages).In("attachments")
	}
	if len(named) > 0 && s.state.agent != nil && !s.state.offers.Images {
		return nil, wire.UnsupportedControl.Errorf("%s takes no images. Send the prompt without.", s.state.Agent).In("attachments")
	}
	for _, ref := range named {
		image, err := s.image(caller, ref.Path)
		if err != nil {
			return nil, err
		}
		images = append(images, image)
	}
	return images, nil
}

// loadImages leaves out whatever was added to one after its prompt was admitted.
func (s *Session) loadImages(attachments []wire.Attachment) (images []agent.Image, err error) {
	for _, a := range attachments {
		query := sqlite.SQL(`SELECT data FROM images WHERE session = ? AND path = ? AND start < ? ORDER BY start`, s.num, a.Path, a.Bytes)
		pieces, err := sqlite.All(s.m.cfg.DB, query, sqlite.Column[[]byte])
		if err != nil {
			return nil, s.m.storageError(err)
		}
		images = append(images, agent.Image{Mime: a.Mime, Data: slices.Concat(pieces...)})
	}
	return images, nil
}
