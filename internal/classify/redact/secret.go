package redact

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"churn-exporter/internal/lib/rawjson"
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
// What cannot be parsed is hashed as a whole.
func (h *Hasher) Secret(object string) string {
	secret, err := rawjson.Parse(object)
	if err != nil {
		return `{"data":` + h.hash(object) + "}"
	}
	return mapMembers(secret, func(member rawjson.Value) string {
		switch member.Key() {
		case "data", "stringData":
			return h.values(member)
		case "metadata":
			return mapMembers(member, h.metadata)
		default:
			return member.Raw()
		}
	})
}

func (h *Hasher) metadata(member rawjson.Value) string {
	if member.Key() == "annotations" {
		return h.values(member)
	}
	return member.Raw()
}

func (h *Hasher) values(object rawjson.Value) string {
	if object.Kind() != rawjson.Object {
		return h.value(object)
	}
	return mapMembers(object, h.value)
}

func (h *Hasher) value(value rawjson.Value) string {
	switch {
	case value.Kind() == rawjson.Null:
		return value.Raw()
	case value.IsComposite():
		return h.hash(value.Raw())
	default:
		return h.hash(value.Text())
	}
}

func (h *Hasher) hash(text string) string {
	mac := hmac.New(sha256.New, h.key[:])
	mac.Write([]byte(text))
	return `"hmac:` + hex.EncodeToString(mac.Sum(nil)[:12]) + `"`
}

// mapMembers rebuilds a JSON object with each value replaced. Anything else is returned as it is.
func mapMembers(object rawjson.Value, replace func(member rawjson.Value) string) string {
	if object.Kind() != rawjson.Object {
		return object.Raw()
	}
	var members []string
	for member := range object.Children() {
		members = append(members, member.RawKey()+":"+replace(member))
	}
	return "{" + strings.Join(members, ",") + "}"
}
