package redact

import (
	"slices"
	"strings"
)

var (
	// userFlags take user:password, as curl's do.
	userFlags = []string{"-u", "-U", "--user", "--proxy-user"}
	// passwordFlags take a password in mysql, sshpass, sqlcmd, redis-cli and ldapsearch, and a port or a path in much else.
	passwordFlags = []string{"-p", "-P", "-a", "-w"}
	// passwordDirectives are no words of any sentence.
	passwordDirectives = []string{"requirepass", "masterauth", "rootpw", "bindpw", "auth_pass"}
)

// introduces reports whether, of two arguments in a row, the first says that the second is a credential.
func introduces(first, second string) bool {
	switch {
	case first == "" || second == "":
		return false
	case slices.Contains(userFlags, first):
		return strings.Contains(second, ":") && !isPortOrPath(second)
	case slices.Contains(passwordFlags, first):
		return second[0] != '-' && !isPortOrPath(second)
	case first[0] == '-':
		return !strings.Contains(first, "=") && says(first, sensitive)
	default:
		return isPasswordWord(first) && wordLength(first) == len(first) && (!isPlainWord(second) || slices.Contains(passwordDirectives, first))
	}
}

func isPortOrPath(text string) bool {
	return text[0] == '/' || strings.HasPrefix(text, "./") || strings.Trim(text, "0123456789:.") == ""
}

// isAttachedPassword recognises -pHunter2 and -uapp:hunter2, and leaves -port=80 and -profile alone.
func isAttachedPassword(word, rest string) bool {
	const flag = len("-p")
	if len(word) <= flag || strings.HasPrefix(rest, "=") {
		return false
	}
	return word[1] == 'u' && strings.HasPrefix(rest, ":") ||
		word[1] == 'p' && strings.Trim(word[flag:], "abcdefghijklmnopqrstuvwxyz-") != "" && !isPortOrPath(word[flag:])
}

// isPasswordWord is true for the few names after which any odd word is a credential, even in a sentence.
// It sees every word of every changed text, so it takes none apart.
func isPasswordWord(word string) bool {
	hasEnding := func(ending string) bool {
		return len(word) >= len(ending) && word[len(word)-1]|0x20 == ending[len(ending)-1] && strings.EqualFold(word[len(word)-len(ending):], ending)
	}
	return hasEnding("password") || hasEnding("passwd") || hasEnding("passphrase") || hasEnding("authorization") ||
		hasEnding("apikey") || hasEnding("api-key") || hasEnding("api_key") || slices.Contains(passwordDirectives, word)
}

// argument returns the start of the next argument, be it in a command line, a JSON list or a YAML list.
func argument(text string) string {
	const between, enough = " \t\r\n\"',=", 256
	text = strings.TrimLeft(text[:min(len(text), enough)], between)
	text = strings.TrimLeft(strings.TrimPrefix(text, "- "), between)
	if end := strings.IndexAny(text, " \t\r\n\"'"); end >= 0 {
		return text[:end]
	}
	return text
}
