package fieldpath

// Newest returns the latest of the entries' times.
func Newest(entries []Entry) string {
	newest := ""
	for _, e := range entries {
		newest = max(newest, e.Time)
	}
	return newest
}
