package admission

import (
	"fmt"
	"testing"

	"churn-exporter/internal/lib/rawjson"
)

// From Kubernetes 1.37, the match condition object == oldObject also lets through a write that only respells a quantity.
func TestARespelledQuantityIsAChange(t *testing.T) {
	const object = `{"metadata":{"name":"a","uid":"1","resourceVersion":"1"},"spec":{"hard":{"memory":%q}}}`
	const request = `{"operation":"UPDATE","resource":{"resource":"resourcequotas"},"oldObject":` + object + `,"object":` + object + `}`
	for sent, wantUnchanged := range map[string]bool{"1Gi": true, "1073741824": false} {
		parsed, err := rawjson.Parse(fmt.Sprintf(request, "1Gi", sent))
		if err != nil {
			t.Fatal(err)
		}
		r, err := readReview(parsed)
		if err != nil || r.unchanged != wantUnchanged {
			t.Errorf("%s: got %+v, %v", sent, r, err)
		}
	}
}
