package tap

import (
	"encoding/base64"
	"net/http"
	"testing"
)

func TestOnlyAServiceAccountsNameIsReadFromAToken(t *testing.T) {
	const account = "system:serviceaccount:shop:operator"
	bearer := func(claims string) string {
		return "Bearer head." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
	}
	for _, tc := range []struct{ why, authorization, impersonated, want string }{
		{"a Pod's token", bearer(`{"sub":"` + account + `"}`), "", account},
		{"the request is another user's", bearer(`{"sub":"` + account + `"}`), "ann", ""},
		{"a person's token", bearer(`{"sub":"ann@example.com"}`), "", ""},
		{"claims that are cut short", bearer(`{"sub":"` + account), "", ""},
		{"claims that are no object", bearer(`["sub"]`), "", ""},
		{"an opaque token", "Bearer abc.d!f.ghi", "", ""},
		{"no token", "", "", ""},
	} {
		header := http.Header{"Authorization": {tc.authorization}, "Impersonate-User": {tc.impersonated}}
		if got := serviceAccountOf(header); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.why, got, tc.want)
		}
	}
}
