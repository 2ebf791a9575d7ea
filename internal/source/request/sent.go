package request

import (
	"encoding/base64"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"churn-exporter/internal/classify/redact"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// NeedsBody reports whether the request may be a dropped write, which its body could explain. It must follow ReadResponse.
func (q *Request) NeedsBody() bool {
	isUpdate := q.Verb == "update" || q.Verb == "patch"
	isStored := q.Created || q.BasedOn != "" && q.BasedOn != q.ResourceVersion
	// The response to /scale is not the object.
	return isUpdate && !isStored && q.JSON != "" && q.Subresource != "scale"
}

// SetBody keeps what an update or a patch sent, if it may be needed to explain a dropped write, and hashes
// the values of a Secret in both bodies. It must follow ReadResponse, and come before the request is held.
func (q *Request) SetBody(body Body, hasher *redact.Hasher) {
	if q.NeedsBody() {
		q.Body = body
	}
	if q.JSON == "" || !model.IsSecret(q.Group, q.Resource) {
		return
	}
	// A patch can be applied only before hashing, so a Secret's is applied now, and kept as a whole object.
	sent := q.sentObject()
	switch {
	case sent == nil:
		q.Body = Body{}
	case sent.IsEmptyPatch:
		q.Body = Body{ContentType: LoggedPatch, Data: "{}"}
	case sent.HasDefaults:
		q.Body = Body{ContentType: LoggedObject, Data: hasher.Secret(asStoredSecret(sent.JSON, q.JSON))}
	default:
		q.Body = Body{ContentType: "application/json", Data: hasher.Secret(asStoredSecret(sent.JSON, q.JSON))}
	}
	q.JSON = hasher.Secret(q.JSON)
}

// sentObject returns the object as the request would have left it, had the server taken it literally, or nil
// if that cannot be told. It is for a dropped write, whose response is also the object that the request started from.
func (q *Request) sentObject() *model.SentObject {
	if q.Body.Data == "" {
		return nil
	}
	body, bodyErr := rawjson.Parse(rawjson.Compact(q.Body.JSON()))
	stored, storedErr := rawjson.Parse(q.JSON)
	if bodyErr != nil || storedErr != nil || !body.IsComposite() {
		return nil
	}
	isPatch := strings.Contains(q.Body.ContentType, "patch")
	if isPatch && isEmptyPatch(body) {
		return &model.SentObject{IsEmptyPatch: true}
	}
	literal := body.Raw()
	switch {
	case isPatch && body.Kind() == rawjson.Array:
		literal = applyJSONPatch(stored, body)
	case isPatch:
		replacesLists := strings.HasPrefix(q.Body.ContentType, "application/merge-patch")
		literal = merger{mergesLists: !replacesLists}.merge(stored, body)
	}
	sent, err := rawjson.Parse(literal)
	if err != nil || sent.Kind() != rawjson.Object {
		return nil
	}
	return &model.SentObject{JSON: q.withUnwrittenParts(sent, stored), HasDefaults: q.Body.ContentType == LoggedObject}
}

// isEmptyPatch is also true for a patch that has only the preconditions of an optimistic lock.
func isEmptyPatch(patch rawjson.Value) bool {
	for member := range patch.Children() {
		if member.Key() != "metadata" {
			return false
		}
		for field := range member.Children() {
			if field.Key() != "resourceVersion" && field.Key() != "uid" {
				return false
			}
		}
	}
	return true
}

// applyJSONPatch returns "" if it fails.
func applyJSONPatch(stored, patch rawjson.Value) string {
	operations, err := jsonpatch.DecodePatch([]byte(patch.Raw()))
	// Each copy can double the object, and an audit log may come from anywhere.
	isCopy := func(operation jsonpatch.Operation) bool { return operation.Kind() == "copy" }
	if err != nil || slices.ContainsFunc(operations, isCopy) {
		return ""
	}
	patched, err := operations.Apply([]byte(stored.Raw()))
	if err != nil {
		return ""
	}
	return string(patched)
}

// serverMetadata is the metadata that no request can set, and that a client need not send.
var serverMetadata = []string{
	"name", "namespace", "uid", "resourceVersion", "generation", "selfLink",
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
}

// withUnwrittenParts fills in, from the stored object, what the request could not write: status for the main resource,
// and all else for /status. Leaving those out means nothing. A value that was sent there stays, as the server ignored it.
func (q *Request) withUnwrittenParts(sent, stored rawjson.Value) string {
	var object objectBuilder
	for own, other := range rawjson.Pairs(sent, stored) {
		key := keyOf(own, other)
		isWritten := key == q.Subresource || q.Subresource == "" && key != "status"
		value := own.Raw()
		if !isWritten {
			value = merger{mergesLists: true, skipsZeros: true}.merge(other, own)
		}
		if key == "metadata" {
			value = withServerMetadata(value, other)
		}
		object.add(key, value)
	}
	return object.String()
}

func withServerMetadata(sentMetadata string, stored rawjson.Value) string {
	sent, _ := rawjson.Parse(sentMetadata) // If it is absent, it has no members.
	var metadata objectBuilder
	for own, other := range rawjson.Pairs(sent, stored) {
		key := keyOf(own, other)
		if slices.Contains(serverMetadata, key) {
			metadata.add(key, other.Raw())
		} else {
			metadata.add(key, own.Raw())
		}
	}
	return metadata.String()
}

// asStoredSecret moves stringData into data, as the server does. It then keeps only the fields that the stored
// Secret has, since the hasher does not know that a misspelled or misplaced stringData holds secrets too.
func asStoredSecret(sentJSON, storedJSON string) string {
	sent, _ := rawjson.Parse(sentJSON) // sentObject has built the one, and parsed the other.
	stored, _ := rawjson.Parse(storedJSON)
	var data objectBuilder
	for encoded, plain := range rawjson.Pairs(sent.Get("data"), sent.Get("stringData")) {
		if plain.Exists() {
			data.add(plain.Key(), words.QuoteJSON(base64.StdEncoding.EncodeToString([]byte(plain.Text()))))
		} else {
			data.add(encoded.Key(), encoded.Raw())
		}
	}
	var secret objectBuilder
	for field := range stored.Children() {
		switch key := field.Key(); key {
		case "data":
			secret.add(key, data.String())
		case "metadata":
			var metadata objectBuilder
			for member := range field.Children() {
				metadata.add(member.Key(), sent.Get(key).Get(member.Key()).Raw())
			}
			secret.add(key, metadata.String())
		default:
			secret.add(key, sent.Get(key).Raw())
		}
	}
	return secret.String()
}
