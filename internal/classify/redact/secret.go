// Package redact keeps credentials out of memory and out of sight.
package redact

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/tidwall/gjson"
)

// Hasher replaces the values of Secrets by keyed hashes. The key lives only in
// this process, so a hash cannot be tested against guessed passwords.
type Hasher struct {
	key [32]byte
}

// NewHasher returns a Hasher with a random key.
func NewHasher() *Hasher {
	h := &Hasher{}
	_, _ = rand.Read(h.key[:]) // documented never to fail
	return h
}

// Secret returns a Secret's JSON with the values of its data and annotations
// hashed. Annotations count because kubectl apply copies the data into one.
func (h *Hasher) Secret(object string) string {
	return mapMembers(gjson.Parse(object), func(key string, value gjson.Result) string {
		switch key {
		case "data", "stringData":
			return h.values(value)
		case "metadata":
			return mapMembers(value, func(key string, value gjson.Result) string {
				if key == "annotations" {
					return h.values(value)
				}
				return value.Raw
			})
		}
		return value.Raw
	})
}

func (h *Hasher) values(object gjson.Result) string {
	if !object.IsObject() {
		return h.value("", object)
	}
	return mapMembers(object, h.value)
}

func (h *Hasher) value(_ string, value gjson.Result) string {
	if value.Type == gjson.Null {
		return value.Raw
	}
	mac := hmac.New(sha256.New, h.key[:])
	mac.Write([]byte(value.String()))
	return `"hmac:` + hex.EncodeToString(mac.Sum(nil)[:12]) + `"`
}

// mapMembers rebuilds a JSON object with each value replaced. Anything else is returned as it is.
func mapMembers(object gjson.Result, replace func(key string, value gjson.Result) string) string {
	if !object.IsObject() {
		return object.Raw
	}
	var members []string
	object.ForEach(func(key, value gjson.Result) bool {
		members = append(members, key.Raw+":"+replace(key.Str, value))
		return true
	})
	return "{" + strings.Join(members, ",") + "}"
}
