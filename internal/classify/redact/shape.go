package redact

import (
	"net/netip"
	"regexp"
	"strings"
	"time"

	"churn-exporter/internal/lib/timestamp"
	"churn-exporter/internal/lib/words"
)

const (
	// maxWord is the length of the longest word. Generated credentials start at 16 characters.
	maxWord = 15
	// maxAcronym is the length up to which any letters are a word, as in "xfs" or "gRPC".
	maxAcronym = 10
	// maxFigure is the length of the longest number, duration or address.
	maxFigure = 48
)

// quantity also matches a plain number of up to 64 bits, a percentage, and a count such as 3/5.
var quantity = regexp.MustCompile(`^[+-]?\d{1,19}(\.\d{1,19})?([eE][+-]?\d{1,3}|[numkMGTPE%]|[KMGTPE]i|/\d{1,9})?$`)

// IsHarmless reports whether text is too plain to be a credential, wherever it came from: a number,
// timestamp, duration, quantity, IP address, one short word of letters, or a flag such as --port=80.
func IsHarmless(text string) bool {
	return text == "" || isWord(text) || isFigure(text) || isFlag(text)
}

func isWord(text string) bool {
	if text == "" || len(text) > maxWord || strings.ContainsFunc(text, isNotLetter) {
		return false
	}
	return len(text) <= maxAcronym || readsAsWords(text)
}

// isFigure reports whether text is a number, quantity, timestamp, duration or IP address.
func isFigure(text string) bool {
	if timestamp.Whole(text) {
		return true
	}
	if len(text) > maxFigure {
		return false
	}
	return quantity.MatchString(text) || isDuration(text) || isAddress(text)
}

func isDuration(text string) bool {
	_, err := time.ParseDuration(text)
	return err == nil
}

// isAddress reports whether text is an IP address, alone, with a port or with a prefix length.
func isAddress(text string) bool {
	if strings.Contains(text, "%") {
		return false // The zone of an IPv6 address is free text.
	}
	_, errAddress := netip.ParseAddr(text)
	_, errPort := netip.ParseAddrPort(text)
	_, errPrefix := netip.ParsePrefix(text)
	return errAddress == nil || errPort == nil || errPrefix == nil
}

// isFlag reports whether text is a flag such as -v, --dry-run or --port=80.
func isFlag(text string) bool {
	flag, value, hasValue := strings.Cut(text, "=")
	name := strings.TrimLeft(flag, "-")
	dashes := len(flag) - len(name)
	// In -pswordfish, the value is attached to the flag.
	mayHoldValue := dashes == 1 && len(name) > 1 && !hasValue
	if dashes == 0 || mayHoldValue || !isWords(name) {
		return false
	}
	if !hasValue {
		return true
	}
	return !takesCredential(flag) && (isWord(value) || isFigure(value))
}

// takesCredential reports whether a flag's value may be a credential. One letter, as in -p, could stand for anything.
func takesCredential(flag string) bool {
	return len(flag) == len("-p") || suggests(flag) <= bulk
}

// isWords reports whether text is a few words joined by punctuation, as in "dry-run" or "cert/old".
func isWords(text string) bool {
	for word := range strings.FieldsFuncSeq(text, isJoiner) {
		if !isWord(word) {
			return false
		}
	}
	return isName(text)
}

// isName reports whether text is a name that a person chose, perhaps with a generated
// suffix: "podIPs", "DB_HOST", "example.com/owner" or "web-6c6f45d677-x2x7k".
func isName(text string) bool { return hasOpaqueUpTo(text, maxWord) }

// IsPlainName reports whether text is a name that reads as words throughout, such as "SysctlForbidden".
func IsPlainName(text string) bool { return hasOpaqueUpTo(text, 0) }

// hasOpaqueUpTo reports whether text is a name in which at most limit characters do not read as words.
func hasOpaqueUpTo(text string, limit int) bool {
	const longest = 317 // a qualified name: a domain, a slash and 63 characters
	if len(text) > longest || strings.Contains(text, "://") {
		return false
	}
	opaque := 0
	for segment := range strings.FieldsFuncSeq(text, isJoiner) {
		switch {
		case strings.ContainsFunc(segment, isNotAlphanumeric):
			return false
		case readsAsWords(segment), isEpochSized(segment):
		case mixesCasesAndDigits(segment):
			// Kubernetes generates no such suffix, and each character of it holds more of a secret.
			opaque += 2 * len(segment)
		default:
			opaque += len(segment)
		}
	}
	return opaque <= limit
}

// isReference reports whether text could name an object, an image or a label's value. These may be hashes.
func isReference(text string) bool {
	const longest = 512
	name, digest, hasDigest := strings.Cut(text, "@")
	if hasDigest && !strings.HasPrefix(digest, "sha256:") && !strings.HasPrefix(digest, "sha512:") {
		return false
	}
	isForeign := func(r rune) bool { return r == ' ' || !isJoiner(r) && isNotAlphanumeric(r) }
	return len(text) <= longest && !strings.Contains(text, "://") && !strings.ContainsFunc(name+digest, isForeign)
}

// isEpochSized reports whether text is a number as long as a Unix time in milliseconds to nanoseconds, with which programs make keys unique.
func isEpochSized(text string) bool {
	return 13 <= len(text) && len(text) <= 19 && words.AllDigits(text)
}

func mixesCasesAndDigits(text string) bool {
	return strings.ContainsFunc(text, isDigit) && strings.ContainsFunc(text, isLower) && strings.ContainsFunc(text, isUpper)
}

func isJoiner(r rune) bool {
	return r == '-' || r == '_' || r == '.' || r == '/' || r == ':' || r == ' '
}
func isLower(r rune) bool           { return 'a' <= r && r <= 'z' }
func isUpper(r rune) bool           { return 'A' <= r && r <= 'Z' }
func isDigit(r rune) bool           { return '0' <= r && r <= '9' }
func isNotLetter(r rune) bool       { return !isLower(r) && !isUpper(r) }
func isNotAlphanumeric(r rune) bool { return isNotLetter(r) && !isDigit(r) }
