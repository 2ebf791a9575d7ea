package attribute_test

import (
	"testing"

	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

func TestLikelyCreator(t *testing.T) {
	const (
		aAtFirst = `{"manager":"a","time":"2026-03-01T10:00:00Z"}`
		aLater   = `{"manager":"a","time":"2026-03-01T11:00:00Z"}`
		bAtFirst = `{"manager":"b","time":"2026-03-01T10:00:00Z"}`
		bLater   = `{"manager":"b","time":"2026-03-01T12:00:00Z"}`
		bStatus  = `{"manager":"b","time":"2026-03-01T10:00:00Z","subresource":"status"}`
	)
	for _, test := range []struct{ why, entries, want string }{
		{"the only manager, though it has written since", aLater, "a"},
		{"nothing is created through a subresource", bStatus + "," + aLater, "a"},
		{"another manager came later", bLater + "," + aAtFirst, "a"},
		{"two wrote in the first second", aAtFirst + "," + bAtFirst, model.Unknown},
		{"the older of two later writes proves nothing", aLater + "," + bLater, model.Unknown},
		{"the server made that name up", `{"manager":"before-first-apply"}`, model.Unknown},
		{"no trace", "", model.Unknown},
	} {
		metadata := `{"creationTimestamp":"2026-03-01T10:00:00Z","managedFields":[` + test.entries + `]}`
		if got := attribute.LikelyCreator(rawjson.Fragment(metadata)); got != test.want {
			t.Errorf("%s: got %s, want %s", test.why, got, test.want)
		}
	}
}
