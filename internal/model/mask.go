package model

// Dots stands for a value that is masked.
const Dots = "•••"

// IsSecret reports whether a resource is Secrets, whose values are hashed on arrival and never shown.
func IsSecret(group, resource string) bool {
	return group == "" && resource == "secrets"
}
