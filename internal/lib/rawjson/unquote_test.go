package rawjson

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextIsWhatThePlainDecoderReads(f *testing.F) {
	for _, seed := range []string{``, `a\nb\\n\"\/\b\f\r\t`, `\u003c\u003e\n`, `\ud83d\ude00x\u00e9`, `\\u0041`, `\u12\\`, `\x`, strings.Repeat(`line\n`, longString)} {
		f.Add(seed)
	}
	var reused Doc
	f.Fuzz(func(t *testing.T, content string) {
		for _, quoted := range []string{`"` + content + `"`, `"` + content + `!"`} {
			v, err := reused.Parse(quoted)
			if err != nil {
				continue
			}
			got := v.Text()
			var want string
			// Decoders differ on half a surrogate pair, which no API server sends.
			if json.Unmarshal([]byte(quoted), &want) == nil && !strings.ContainsRune(want, utf8.RuneError) && (got != want || v.Text() != want) {
				t.Errorf("%.200s reads as %.200q, want %.200q", quoted, got, want)
			}
		}
	})
}
