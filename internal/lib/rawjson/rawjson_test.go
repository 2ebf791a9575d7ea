package rawjson_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]error{
		``: rawjson.ErrSyntax, `{"a":1`: rawjson.ErrSyntax, `{"a":"b\"}`: rawjson.ErrSyntax, `[1,]`: rawjson.ErrSyntax,
		`{a:1}`: rawjson.ErrSyntax, `{} {}`: rawjson.ErrSyntax, `[nil]`: rawjson.ErrSyntax,
		strings.Repeat("[", rawjson.MaxDepth+1):           rawjson.ErrTooDeep,
		`"` + strings.Repeat("a", rawjson.MaxBytes) + `"`: rawjson.ErrTooLarge,
	} {
		if _, err := rawjson.Parse(text); !errors.Is(err, want) {
			t.Errorf("%.20q: got %v, want %v", text, err, want)
		}
	}
}

func TestPairsMatchesByKeyInAnyOrder(t *testing.T) {
	a, _ := rawjson.Parse(`{"same":0,"gone":1,"x":2,"\u0079":3}`)
	b, _ := rawjson.Parse(`{"same":0,"y":4,"x":5,"new":6}`)
	var got []string
	for x, y := range rawjson.Pairs(a, b) {
		got = append(got, x.Raw()+">"+y.Raw())
	}
	if want := []string{"0>0", "1>", "2>5", "3>4", ">6"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// FuzzParse holds the index to what encoding/json reads.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a\\":["\\\"",{"b":null}, 1e9 ,true],"":{}}`, ` [ ] `, `"\\\\"`, `{"a":`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := rawjson.Parse(text)
		if !json.Valid([]byte(text)) || errors.Is(err, rawjson.ErrTooDeep) {
			return
		}
		if err != nil {
			t.Fatalf("valid JSON was refused: %v", err)
		}
		agree(t, v, strings.TrimSpace(text))
	})
}

func FuzzParseLike(f *testing.F) {
	f.Add(`{"a":1,"b":{"c":[1,{"d":"x"}],"e":{}},"f":[]}`, `{"a":12,"new":0,"b":{"c":[1,{"d":"x"},2],"e":{}},"f":{}}`)
	f.Add(`{"a":[1,2],"b":{"c":1}}`, `{"a":[1,2],"b":["c":1]}`)
	f.Add(`[{"a":1},{"a":2}]`, ` [{"a":1},{"a":2},`)
	var outline func(rawjson.Value) string
	outline = func(v rawjson.Value) string {
		text := v.Key() + ":" + v.Raw() + "("
		for child := range v.Children() {
			text += outline(child)
		}
		return text + ")"
	}
	f.Fuzz(func(t *testing.T, earlier, text string) {
		like, _ := rawjson.Parse(earlier)
		want, wantErr := rawjson.Parse(text)
		if got, err := new(rawjson.Doc).ParseLike(text, like); !errors.Is(err, wantErr) || outline(got) != outline(want) {
			t.Fatalf("got %s, %v; want %s, %v", outline(got), err, outline(want), wantErr)
		}
	})
}

func agree(t *testing.T, v rawjson.Value, raw string) {
	t.Helper()
	if v.Raw() != raw {
		t.Fatalf("got %s, want %s", v.Raw(), raw)
	}
	var items []json.RawMessage
	if v.Kind() == rawjson.Array && json.Unmarshal([]byte(raw), &items) == nil {
		if v.Len() != len(items) {
			t.Fatalf("%s has %d items, not %d", raw, len(items), v.Len())
		}
		for i, item := range v.List() {
			agree(t, item, string(items[i]))
		}
	}
	var members map[string]json.RawMessage
	isPlain := utf8.ValidString(raw) && !strings.Contains(raw, `\u`)
	if v.Kind() == rawjson.Object && isPlain && json.Unmarshal([]byte(raw), &members) == nil && len(members) == v.Len() {
		for key, member := range members {
			agree(t, v.Get(key), string(member))
		}
	}
}

func TestStringEndAtEveryOffsetInAWord(t *testing.T) {
	for pad := range 20 {
		for _, inside := range []string{``, `\"`, `\\`, `\\\"`, "#]\xa2\xdc"} {
			text := strings.Repeat("x", pad) + inside + `"`
			for _, after := range []string{"", `,"next":"\\"`} {
				if end, closed := rawjson.StringEnd(text+after, 0); end != len(text) || !closed {
					t.Errorf("%s: got %d, %t", text+after, end, closed)
				}
			}
		}
		if end, closed := rawjson.StringEnd(strings.Repeat("x", pad)+`\`, 0); end != pad+2 || closed {
			t.Errorf("cut in an escape at %d: got %d, %t", pad, end, closed)
		}
	}
}

// BenchmarkDescend reads every member on the way down to a deep field, as a diff does.
func BenchmarkDescend(b *testing.B) {
	text := `"leaf"`
	for range 5 {
		var members []string
		for i := range 40 {
			members = append(members, fmt.Sprintf(`"field%d":{"name":"value"}`, i))
		}
		text = `{` + strings.Join(members, ",") + `,"next":` + text + `}`
	}
	b.Run("rawjson", func(b *testing.B) {
		var doc rawjson.Doc
		for b.Loop() {
			for v, _ := doc.Parse(text); v.Exists(); {
				v = v.Get("next")
			}
		}
	})
	b.Run("jsontext", func(b *testing.B) {
		var decoder jsontext.Decoder
		for b.Loop() {
			for object := jsontext.Value(text); object.Kind() == '{'; {
				decoder.Reset(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
				_, err := decoder.ReadToken()
				for err == nil && decoder.PeekKind() != '}' {
					object, err = decoder.ReadValue()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
