package tap

import (
	"bytes"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// The functions in this file ignore a body that they cannot read, because the API server refuses it too.

// protobufMessage unwraps a body in Kubernetes' protobuf envelope. It returns false for any other encoding.
func protobufMessage(body []byte) (message []byte, ok bool) {
	envelope, ok := bytes.CutPrefix(body, []byte("k8s\x00"))
	var unknown runtime.Unknown
	if !ok || unknown.Unmarshal(envelope) != nil {
		return nil, false
	}
	return unknown.Raw, true
}

// isDryRunDeletion reads the body, where a deletion has the options that other requests have in their URL.
func (x *exchange) isDryRunDeletion() bool {
	if !strings.HasPrefix(x.verb, "delete") {
		return false
	}
	var options metav1.DeleteOptions
	if message, ok := protobufMessage(x.requestBody); ok {
		_ = options.Unmarshal(message)
	} else {
		_ = json.Unmarshal(x.requestBody, &options)
	}
	return len(options.DryRun) > 0
}

// sentMetadata returns the name that a creation or a PUT sent, and the resourceVersion on which a PUT is conditional.
func (x *exchange) sentMetadata() (name, basedOn string) {
	if x.verb != "create" && x.verb != "update" {
		return "", ""
	}
	var sent metav1.PartialObjectMetadata
	if message, ok := protobufMessage(x.requestBody); ok {
		_ = sent.Unmarshal(message)
	} else {
		object, _ := rawjson.Parse(string(x.requestBody))
		sent.Name = object.Get("metadata").Get("name").Text()
		sent.ResourceVersion = object.Get("metadata").Get("resourceVersion").Text()
	}
	// The API server takes "0" as no condition at all.
	if x.verb == "update" && sent.ResourceVersion != "0" {
		basedOn = model.Sanitize(sent.ResourceVersion)
	}
	return model.Sanitize(sent.Name), basedOn
}
