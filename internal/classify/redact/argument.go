package redact

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// userFlag takes user:password, as curl's do, also at the end of a cluster such as -fsSu.
	userFlag = regexp.MustCompile(`^(?:-[A-Za-z]{0,6}[uU]|--user|--proxy-user)$`)
	// passwordFlags take a password in mysql, sshpass, sqlcmd, redis-cli and ldapsearch, and a port or a path in much else.
	passwordFlags = []string{"-p", "-P", "-a", "-w"}
	// clientFlags holds the programs whose flag takes nothing but a password, whatever that looks like.
	clientFlags = [][2]string{{"mysql", "-p"}, {"mariadb", "-p"}, {"sshpass", "-p"}, {"redis-cli", "-a"}, {"valkey-cli", "-a"}}
	// passwordDirectives are no words of any sentence.
	passwordDirectives = []string{"requirepass", "masterauth", "rootpw", "bindpw", "auth_pass"}
)

// introduces reports whether, of two arguments in a row, the first says that the second is a credential.
func introduces(first, second string) bool {
	switch {
	case first == "" || second == "":
		return false
	case first[0] == '-' && strings.Contains(second, ":") && userFlag.MatchString(first):
		return !isPortOrPath(second)
	case slices.Contains(passwordFlags, first):
		return second[0] != '-' && !isPortOrPath(second)
	case first[0] == '-':
		return !strings.Contains(first, "=") && says(first, sensitive)
	default:
		return isPasswordWord(first) && wordLength(first) == len(first) && (!isPlainWord(second) || slices.Contains(passwordDirectives, first))
	}
}

// isClientFlag reports whether an argument of a command line is, or begins with, the password flag of a program in it.
func isClientFlag(commandLine, argument string) bool {
	return slices.ContainsFunc(clientFlags, func(client [2]string) bool {
		return strings.HasPrefix(argument, client[1]) && strings.Contains(commandLine, client[0])
	})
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

// isPasswordWord is true for the names after which any odd word is a credential, even in a sentence: a few
// words, and any in snake case, which no sentence and no object's name has. It sees every word of every
// changed text, so it takes apart only those.
func isPasswordWord(word string) bool {
	hasEnding := func(ending string) bool {
		return len(word) >= len(ending) && word[len(word)-1]|0x20 == ending[len(ending)-1] && strings.EqualFold(word[len(word)-len(ending):], ending)
	}
	return hasEnding("password") || hasEnding("passwd") || hasEnding("passphrase") || hasEnding("authorization") ||
		hasEnding("apikey") || hasEnding("api-key") || hasEnding("token") || word == "Basic" ||
		slices.Contains(passwordDirectives, word) || strings.Contains(word, "_") && says(word, namesCredential)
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
