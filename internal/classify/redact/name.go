package redact

import (
	"slices"
	"strings"

	"churn-exporter/internal/lib/words"
)

// The lists of credentials are only a second line of defence, for a password that is a number or a short word.
var (
	// credentialStems are looked for anywhere in a name, credentialWords as whole
	// words of it, and credentialEndings at the end of a word, as in requirepass.
	credentialStems = []string{
		"password", "passwd", "passphrase", "passcode", "secret", "secure", "token", "credential", "apikey", "accesskey", "privatekey",
		"authorization", "bearer", "cookie", "kubeconfig", "connectionstring", "userdata", "license",
	}
	credentialWords   = []string{"pin", "dsn", "salt", "keys", "cred", "creds", "psk", "jwt", "sig", "otp", "totp", "hmac", "mnemonic"}
	credentialEndings = []string{"pass", "pw", "pwd", "key", "auth"}
	envWords          = []string{"env", "envs", "environment"}

	// referenceWords and namingWords end the name of a field that holds a reference or a name.
	referenceWords = []string{"name", "names", "namespace", "namespaces", "uid", "image", "images", "finalizers"}
	namingWords    = []string{
		"kind", "type", "reason", "policy", "version", "versions", "revision", "group", "groups", "resource", "resources",
		"node", "nodes", "host", "hosts", "hostname", "id",
	}
)

var suggestions memo[place]

// suggests returns the place that a field's name, taken alone, suggests for its value.
func suggests(name string) place { return suggestions.of(name, readName) }

func readName(name string) place {
	switch name {
	case "data", "stringData", "binaryData":
		// A ConfigMap's, also where one is embedded in another object.
		return bulk
	case "secretName", "imageID":
		return reference
	case "topologyKey", "mountPath", "devicePath", "envFrom":
		return naming
	}
	parts := words.Split(name)
	switch {
	case len(parts) == 0:
		return ordinary
	case namesCredential(parts):
		return credential
	case words.Any(parts, envWords):
		return bulk
	case slices.Contains(referenceWords, parts[len(parts)-1]):
		return reference
	case slices.Contains(namingWords, parts[len(parts)-1]):
		return naming
	default:
		return ordinary
	}
}

func namesCredential(parts []string) bool {
	joined := strings.Join(parts, "")
	hasStem := slices.ContainsFunc(credentialStems, func(stem string) bool { return strings.Contains(joined, stem) })
	return hasStem || words.Any(parts, credentialWords) || slices.ContainsFunc(parts, endsLikeCredential)
}

func endsLikeCredential(word string) bool {
	return word != "bypass" && slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}
