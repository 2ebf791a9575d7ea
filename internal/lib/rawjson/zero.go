package rawjson

// IsZero reports whether v is absent, or is what Go encodes for a zero value: null, false, 0, "", [] or {}.
func (v Value) IsZero() bool {
	switch v.Raw() {
	case "", "null", "false", "0", `""`, "[]", "{}":
		return true
	}
	return false
}
