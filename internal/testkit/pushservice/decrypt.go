package pushservice

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"unicode/utf8"
)

// decrypt opens the one record of a push, as RFC 8291 has a browser do.
func decrypt(body []byte, key *ecdh.PrivateKey, auth []byte) ([]byte, error) {
	const header = 16 + 4 + 1 + 65 // the salt, the record's size, and the sender's key with its length
	if len(body) < header || body[20] != 65 || int(binary.BigEndian.Uint32(body[16:])) < len(body)-header {
		return nil, errors.New("bad aes128gcm header")
	}
	salt, point := body[:16], body[21:header]
	sender, err := ecdh.P256().NewPublicKey(point)
	if err != nil {
		return nil, err
	}
	shared, err := key.ECDH(sender)
	if err != nil {
		return nil, err
	}
	// With these lengths, none of the next five can fail.
	material, _ := hkdf.Key(sha256.New, shared, auth, "WebPush: info\x00"+string(key.PublicKey().Bytes())+string(point), 32)
	contentKey, _ := hkdf.Key(sha256.New, material, salt, "Content-Encoding: aes128gcm\x00", 16)
	nonce, _ := hkdf.Key(sha256.New, material, salt, "Content-Encoding: nonce\x00", 12)
	block, _ := aes.NewCipher(contentKey)
	gcm, _ := cipher.NewGCM(block)
	padded, err := gcm.Open(nil, nonce, body[header:], nil)
	if err != nil {
		return nil, err
	}
	payload, delimited := bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{2})
	if !delimited || !utf8.Valid(payload) {
		return nil, errors.New("the record is not padded UTF-8")
	}
	return payload, nil
}
