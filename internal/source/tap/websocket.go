package tap

import (
	"encoding/binary"
	"io"
	"net/http"
	"strings"
)

// isWebSocket reports whether a request asks for a WebSocket, or a response grants one. fabric8 watches over WebSocket.
func isWebSocket(header http.Header) bool {
	return strings.EqualFold(header.Get("Upgrade"), "websocket")
}

// teeWebSocket copies the text messages that the server sends on an upgraded connection.
func teeWebSocket(body io.ReadCloser, to io.Writer) io.ReadCloser {
	conn, ok := body.(io.ReadWriteCloser)
	if !ok {
		return body
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{io.TeeReader(conn, &textFrames{to: to}), conn}
}

// textFrames is written the frames that a WebSocket server sends (RFC 6455, section 5.2), and passes on the payloads of text messages.
// The WebSocket libraries only read from connections that they own, and the tap must leave this one as it is.
type textFrames struct {
	to io.Writer
	// header holds the part of the next frame's header that has come.
	header []byte
	// remaining counts the bytes of the current frame's payload that have yet to come.
	remaining uint64
	// inText is true if the current message is text, and inControl within a ping, pong or close, which may interrupt a message.
	inText, inControl bool
}

func (f *textFrames) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		if f.remaining == 0 {
			f.header = append(f.header, rest[0])
			rest = rest[1:]
			f.readHeader()
			continue
		}
		payload := rest[:min(uint64(len(rest)), f.remaining)]
		rest = rest[len(payload):]
		f.remaining -= uint64(len(payload))
		if f.inText && !f.inControl {
			_, _ = f.to.Write(payload) // An error in the copy must not end the client's watch.
		}
	}
	return len(chunk), nil
}

// readHeader starts a frame once its header is complete. A server's frames have no mask.
func (f *textFrames) readHeader() {
	const (
		opContinuation = 0
		opText         = 1
		opFirstControl = 8
		lengthIn16Bits = 126
		lengthIn64Bits = 127
	)
	if len(f.header) < 2 {
		return
	}
	extended := f.header[2:]
	switch length := f.header[1] & 0x7f; {
	case length < lengthIn16Bits:
		f.remaining = uint64(length)
	case length == lengthIn16Bits && len(extended) == 2:
		f.remaining = uint64(binary.BigEndian.Uint16(extended))
	case length == lengthIn64Bits && len(extended) == 8:
		f.remaining = binary.BigEndian.Uint64(extended)
	default:
		return
	}
	opcode := f.header[0] & 0x0f
	f.inControl = opcode >= opFirstControl
	if !f.inControl && opcode != opContinuation {
		f.inText = opcode == opText
	}
	f.header = f.header[:0]
}
