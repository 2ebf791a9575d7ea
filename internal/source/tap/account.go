package tap

import (
	"encoding/base64"
	"net/http"
	"strings"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// serviceAccountOf returns the user name in a request's service account token, or "" for any other credential.
// Nothing else of the token is kept. Its signature is for the API server to check.
func serviceAccountOf(header http.Header) string {
	token, isBearer := strings.CutPrefix(header.Get("Authorization"), "Bearer ")
	parts := strings.SplitN(token, ".", 3)
	if !isBearer || len(parts) != 3 || header.Get("Impersonate-User") != "" {
		return ""
	}
	decoded, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil {
		return ""
	}
	claims, err := rawjson.Parse(string(decoded))
	if err != nil {
		return ""
	}
	user := claims.CloneText("sub")
	if model.AccountOf(user) == "" {
		return ""
	}
	return user
}
