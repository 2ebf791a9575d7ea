package bounded

// Append adds an item to a list that keeps only its latest limit items.
func Append[T any](list []T, item T, limit int) []T {
	if excess := len(list) + 1 - limit; excess > 0 {
		clear(list[:excess])
		list = list[excess:]
	}
	return append(list, item)
}
