package words

import "github.com/go-json-experiment/json/jsontext"

// QuoteJSON returns text as a JSON string. Invalid UTF-8 becomes the replacement character.
func QuoteJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // The error only reports that replacement.
	return string(quoted)
}
