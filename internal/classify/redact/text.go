package redact

import (
	"regexp"
	"slices"
	"strings"
)

// longestText is more than any message needs. What is longer is masked unread.
const longestText = 16 << 10

var (
	// unescape undoes what embedding in JSON or in a URL does to the marks around a credential.
	unescape = strings.NewReplacer(`\n`, "\n", `\r`, "\n", `\t`, " ", `\u003c`, "<", `\u003e`, ">", `\u003d`, "=", `\u0026`, "&", `\`, "",
		"%3D", "=", "%3A", ":", "%40", "@", "%22", `"`, "%26", "&")
	// telltales stand only beside a credential.
	telltales = []string{
		"earer ", "PRIVATE KEY", "IDENTIFIED BY", "identified by", "hooks.slack.com/", "discord.com/api/webhooks/", "webhook.office.com/",
		"api.telegram.org/bot", "?code=", "&code=", "@tcp(", "@unix(",
	}
	passwordWithQuote = regexp.MustCompile(`://[^/:"']+:[^/,]*$`)
	// tokenPrefixes are how issuers mark their tokens. The first is any JWT's.
	tokenPrefixes = []string{"eyJ", "AKIA", "ASIA", "AIza", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "hvs.", "sk_live_", "sk-"}
)

// holdsCredential reports whether a text looks as if a credential stands in it.
// It does not say where: the whole text is masked, so a wrong guess at a value's end leaks nothing.
func holdsCredential(text string) bool {
	if len(text) > longestText {
		return true
	}
	if wordLength(text) == len(text) {
		return isToken(text)
	}
	if strings.ContainsAny(text, `\%`) {
		text = unescape.Replace(text)
	}
	return containsAny(text, telltales) || hasUserInfo(text) || hasLabel(text) || hasSetting(text)
}

func isToken(word string) bool {
	const shortest = 20
	return len(word) >= shortest && slices.ContainsFunc(tokenPrefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) }) &&
		// Names of objects, such as sk-frontend-7d9c5b6f8-x2x7k, have no capitals.
		strings.ToLower(word) != word
}

// hasUserInfo finds https://token@host and, with or without a scheme, user:password@host.
func hasUserInfo(text string) bool {
	for {
		before, after, found := strings.Cut(text, "@")
		if !found {
			return false
		}
		word := before[strings.LastIndexAny(before, " \t\n")+1:]
		user := word[strings.LastIndexAny(word, `"'`)+1:]
		_, afterScheme, isURL := strings.Cut(user, "://")
		if isURL {
			user = afterScheme
		} else if passwordWithQuote.MatchString(word) {
			return true
		}
		isDigest := strings.HasPrefix(after, "sha256:") || strings.HasPrefix(after, "sha512:") || strings.HasPrefix(after, "sha1:")
		if !isDigest && (strings.Contains(user, ":") || isURL && !strings.Contains(user, "/")) {
			return true
		}
		text = after
	}
}

// hasLabel finds a word that announces a credential: password=x, "token": "x", <secret>x, --api-key x.
func hasLabel(text string) bool {
	hasValueLabel := false
	for previous, rest := "", text; ; {
		var lead, word string
		if lead, word, rest = cutWord(rest); word == "" {
			return hasValueLabel && mentionsCredential(text)
		}
		next := strings.TrimLeft(rest, "\"'] \t")
		isLabel := strings.HasPrefix(next, ":") || strings.HasPrefix(next, "=") || strings.HasSuffix(lead, "<") || strings.HasPrefix(rest, ">")
		switch {
		// In "name: DB_PASSWORD", the label is itself a value.
		case (isLabel || previous == "name") && says(word, sensitive), isToken(word):
			return true
		case word[0] == '-' && (isAttachedPassword(word, rest) || isClientFlag(text, word) || introduces(word, argument(rest))):
			return true
		case isPasswordWord(word) && introduces(word, argument(strings.TrimPrefix(rest, " is"))):
			return true
		}
		if previous = ""; isLabel {
			previous, hasValueLabel = word, hasValueLabel || word == "value" || word == "default"
		}
	}
}

func mentionsCredential(text string) bool {
	for _, word, rest := cutWord(text); word != ""; _, word, rest = cutWord(rest) {
		if says(word, namesCredential) {
			return true
		}
	}
	return false
}

// hasSetting finds a line of a configuration file that ends in a name and its value, with only a space between.
// Messages have that form too, as in "secret synced" and "cannot read secret db-1", and should stay readable.
func hasSetting(text string) bool {
	isFile := strings.Contains(text, "\n")
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ';' }) {
		line, value := cutLastField(line)
		line, name := cutLastField(line)
		isAlone := strings.TrimSpace(line) == ""
		isSetting := isAlone && (isFile || isPasswordWord(name)) || !isPlainWord(value) && (isAlone || !strings.EqualFold(name, "secret"))
		if name = strings.TrimLeft(name, "$"); isSetting && name != "" && wordLength(name) == len(name) && says(name, namesCredential) {
			return true
		}
	}
	return false
}

func cutLastField(line string) (rest, field string) {
	line = strings.TrimRight(line, " \t\r")
	start := strings.LastIndexAny(line, " \t") + 1
	return line[:start], line[start:]
}

// cutWord returns the first word of text, and what stands before and after it.
func cutWord(text string) (lead, word, rest string) {
	start := 0
	for start < len(text) && !isInWord(text[start]) {
		start++
	}
	end := start + wordLength(text[start:])
	return text[:start], text[start:end], text[end:]
}

func wordLength(text string) int {
	n := 0
	for n < len(text) && isInWord(text[n]) {
		n++
	}
	return n
}

func isInWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}

// isPlainWord is true for what could be a word of a sentence.
func isPlainWord(text string) bool {
	text = strings.TrimRight(text, ".,!?")
	for i := range len(text) {
		if c := text[i]; (c < 'a' || c > 'z') && (i > 0 || c < 'A' || c > 'Z') {
			return false
		}
	}
	return true
}
