package redact

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"churn-exporter/internal/lib/words"
)

// meaning is a set of things that a name says.
type meaning uint64

const (
	// namesCredential is true of dbPassword and --api-key.
	namesCredential meaning = 1 << iota
	// namesBulk is true of env and data, which hold credentials among much else.
	namesBulk
	// namesValue is true of value and default, which say nothing until a name beside them does.
	namesValue
	// isCredential is true of a name with a credential in it, such as a URL with a password.
	isCredential

	allMeanings = isCredential<<1 - 1
	sensitive   = namesCredential | namesBulk
)

var (
	// credentialStems are looked for anywhere in a name, credentialWords as whole
	// words of it, and credentialEndings at the end of a word, as in requirepass.
	credentialStems = []string{
		"password", "passwd", "passphrase", "passcode", "secret", "token", "credential", "apikey", "accesskey", "privatekey",
		"authorization", "bearer", "cookie", "kubeconfig", "connectionstring", "dockerconfig", "userdata", "webhookurl", "license",
	}
	credentialWords   = []string{"pin", "dsn", "salt", "keys", "cred", "creds", "psk", "jwt", "sig", "otp", "totp", "hmac", "mnemonic"}
	credentialEndings = []string{"pass", "pw", "pwd", "key", "auth"}
	envWords          = []string{"env", "envs", "environment"}
	// copiedObjects are annotations in which tools keep a copy of the whole object.
	copiedObjects = []string{"last-applied", "lastapplied", "last-handled", "original", "/applied"}
	valueWords    = []string{"value", "values", "val", "default", "content", "contents", "literal", "text", "string", "plaintext", "raw"}
)

// judgedNames remembers meaningOf's answers, each as a name's hash with the answer
// in its lowest bits. The same few names come up in every write.
var judgedNames [2048]atomic.Uint64

func meaningOf(name string) meaning {
	hash := xxhash.Sum64String(name) &^ uint64(allMeanings)
	slot := &judgedNames[hash>>32%uint64(len(judgedNames))]
	if known := slot.Load(); known&^uint64(allMeanings) == hash {
		return meaning(known) & allMeanings
	}
	m := readName(name)
	if holdsCredential(name) {
		m |= isCredential
	}
	slot.Store(hash | uint64(m))
	return m
}

func says(name string, anyOf meaning) bool { return meaningOf(name)&anyOf != 0 }

func readName(name string) meaning {
	switch name {
	case "topologyKey", "secretName":
		return 0
	case "data", "stringData", "binaryData":
		// A ConfigMap's, also where one is embedded in another object.
		return namesBulk
	}
	lower, parts := strings.ToLower(name), words.Split(name)
	switch {
	case containsAny(lower, copiedObjects):
		return namesBulk
	case containsAny(strings.Join(parts, ""), credentialStems), words.Any(parts, credentialWords), slices.ContainsFunc(parts, endsLikeCredential):
		return namesCredential
	case words.Any(parts, envWords) && !strings.Contains(name, "/") && name != "envFrom":
		return namesBulk
	case words.Any(parts, valueWords):
		return namesValue
	default:
		return 0
	}
}

func endsLikeCredential(word string) bool {
	return word != "bypass" && slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
