package spare

import "slices"

// Append doubles a list that is full. The built-in grows a long one by only a quarter, and so copies it five times over.
func Append[T any](list []T, value T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, value)
}
