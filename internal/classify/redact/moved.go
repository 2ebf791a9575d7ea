package redact

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

const (
	// shortestSecret keeps an env value of "2" from masking the replicas.
	shortestSecret = 6
	// mostCredentials bounds the search for parts, which takes each against every value.
	mostCredentials = 32
)

// secrets holds what one write has had masked, so that it is known again where the write moved it to.
type secrets struct {
	// texts must be sorted before has is called.
	texts []string
	// credentials are those masked for more than lying in env or data. A copy of
	// the whole object is not among them, or it would mask every field.
	credentials []string
}

func (s *secrets) add(text string, isCredential bool) {
	s.texts = append(s.texts, text)
	if isCredential && len(text) >= shortestSecret && len(text) <= longestText && len(s.credentials) < mostCredentials {
		s.credentials = append(s.credentials, text)
	}
}

func (s *secrets) has(v rawjson.Value, text string) bool {
	if len(s.texts) == 0 {
		return false
	}
	_, isKnown := slices.BinarySearch(s.texts, text)
	if len(text) < shortestSecret {
		return isKnown && (v.Key() == "" || says(v.Key(), namesValue))
	}
	for word := range strings.FieldsSeq(text) {
		if _, found := slices.BinarySearch(s.texts, word); found && len(word) >= shortestSecret {
			return true
		}
	}
	return isKnown || slices.ContainsFunc(s.credentials, func(credential string) bool {
		// A flag that stood beside a credential is none.
		return strings.Contains(text, credential) || text[0] != '-' && strings.Contains(credential, text)
	})
}
