package model

import (
	"encoding/json"
	"strings"
)

// UnmarshalJSON reads the text that MarshalJSON writes. Each of its paragraphs becomes a step.
func (a *Advice) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	*a = Advice{}
	if text != "" {
		a.Steps = strings.Split(text, "\n\n")
	}
	return nil
}
