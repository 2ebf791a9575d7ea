// Package release tests what `make dist` and `go install` produce.
package release
