package http

import (
	"fmt"
	"strings"
	"testing"
)

func TestSuspectsKeepTheirOrder(t *testing.T) {
	s := newSite(t, Options{})
	const version = `{"metadata":{"labels":{%s},"managedFields":[` +
		`{"manager":"bystander","fieldsV1":{"f:spec":{}}},{"manager":"labeller","fieldsV1":{"f:metadata":{"f:labels":{%s}}}}]}}`
	s.update(widget("shop", "a"), "", fmt.Sprintf(version, `"a":"1"`, `"f:a":{}`), fmt.Sprintf(version, "", ""))
	for _, page := range []string{"/controller?id=_unknown", "/writes"} {
		text := s.text(page)
		if first := strings.Index(text, "labeller"); first < 0 || first > strings.Index(text, "bystander") {
			t.Errorf("%s does not name the labeller first:\n%s", page, text)
		}
	}
}
