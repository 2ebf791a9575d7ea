package redact

import "strings"

// followers lists, for each letter from a to z, the letters that follow it in at least three words
// of the Kubernetes API's own documentation, and in "ipv" and "sql". That is half of all pairs.
var followers = [26]string{
	"bcdefgiklmnprstuvwxyz", "aeijlorstuy", "acehiklorstuy", "adegilmnorsuy", "abcdefghijlmnopqrstuvwxy",
	"aefilorstuy", "aceghilmnorsuy", "aeimortuy", "abcdefgklmnopqrstvxz", "eos",
	"eilnsu", "acdefilopstuvy", "abeimopsu", "acdefghiklmnoprstuvy", "abcdefgijklmnoprstuvwxy",
	"adehiloprstuvy", "lu", "abcdefgiklmnoprstuvwy", "acefhiklmnopqrstuwy", "acdefhilnoprstuwy",
	"abcdefgilmnoprst", "aeio", "aehilnors", "aceipty", "ceimnpstw", "aeo",
}

// readsAsWords tells "ttlSecondsAfterFinished" and "persistentvolumeclaims" from random letters and
// digits, which length alone cannot. Each pair of neighbours that is unusual in words adds to a cost.
func readsAsWords(text string) bool {
	const (
		startCost    = 1
		digitCost    = 2
		rarePairCost = 4
	)
	if !strings.ContainsFunc(text, isLower) {
		text = strings.ToLower(text)
	}
	cost := 0
	for i := 1; i < len(text); i++ {
		previous := rune(text[i-1])
		next := rune(text[i])
		switch {
		case isUpper(next), isDigit(next) && !isDigit(previous):
			// A new word or a version starts, as in openAPIV3Schema.
			cost += startCost
		case isNotLetter(previous) || isNotLetter(next):
			cost += digitCost
		case !strings.ContainsRune(followers[(previous|0x20)-'a'], next):
			cost += rarePairCost
		}
	}
	// Words cost up to 0.4 a character, and random text 1.5 or more on average.
	return 5*cost <= 2*len(text)
}
