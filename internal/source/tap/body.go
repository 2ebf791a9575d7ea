package tap

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"churn-exporter/internal/lib/kubeproto"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// The functions in this file ignore a body that they cannot read, because the API server refuses it too.

// isDryRunDeletion reads the body, where a deletion has the options that other requests have in their URL.
func (x *exchange) isDryRunDeletion() bool {
	if !strings.HasPrefix(x.verb, "delete") {
		return false
	}
	var options metav1.DeleteOptions
	if envelope, err := kubeproto.Unwrap([]byte(x.requestBody.Data)); err == nil {
		_ = options.Unmarshal(envelope.Raw)
	} else {
		_ = json.Unmarshal([]byte(x.requestBody.JSON()), &options)
	}
	return len(options.DryRun) > 0
}

// sentMetadata returns the name that a creation or a PUT sent, and the resourceVersion on which a PUT is conditional.
func (x *exchange) sentMetadata() (name, basedOn string) {
	if x.verb != "create" && x.verb != "update" {
		return "", ""
	}
	var sent metav1.PartialObjectMetadata
	if envelope, err := kubeproto.Unwrap([]byte(x.requestBody.Data)); err == nil {
		_ = sent.Unmarshal(envelope.Raw)
	} else {
		metadata := rawjson.Find(x.requestBody.JSON(), "metadata")
		sent.Name = metadata.Get("name").Text()
		sent.ResourceVersion = metadata.Get("resourceVersion").Text()
	}
	// The API server takes "0" as no condition at all.
	if x.verb == "update" && sent.ResourceVersion != "0" {
		basedOn = model.Sanitize(sent.ResourceVersion)
	}
	return model.Sanitize(sent.Name), basedOn
}
