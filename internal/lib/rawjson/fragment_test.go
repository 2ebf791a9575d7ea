package rawjson_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"churn-exporter/internal/lib/rawjson"
)

func TestFind(t *testing.T) {
	const object = ` { "a": {"name": "inner"}, "list": [1, {"b": "}"}], "n\u0061me" : "x\ny", "count": 12}`
	for _, c := range []struct{ why, json, path, raw, text string }{
		{"a member of the same name deeper down is passed over", object, "name", `"x\ny"`, "x\ny"},
		{"a path descends", object, "a.name", `"inner"`, "inner"},
		{"a number ends at the brace", object, "count", "12", "12"},
		{"an array has no text", object, "list", `[1, {"b": "}"}]`, ""},
		{"an array has no members", object, "list.b", "", ""},
		{"the search stays inside its object", object, "a.count", "", ""},
		{"what comes before a cut is found", `{"a":{"b":"c","d":"e`, "a.b", `"c"`, "c"},
		{"half a string has no text", `{"a":{"b":"c","d":"e\"`, "a.d", `"e\"`, ""},
		{"text that is no JSON has nothing", `<html>`, "a", "", ""},
	} {
		got := rawjson.Find(c.json, strings.Split(c.path, ".")...)
		if string(got) != c.raw || got.Text() != c.text {
			t.Errorf("%s: got %s with the text %q", c.why, got, got.Text())
		}
	}
}

// FuzzFragment holds a Fragment to what the index reads. On other text it must only end.
func FuzzFragment(f *testing.F) {
	for _, seed := range []string{`{"a\\":["\\\"",{"b":null}, 1e9 ,true],"":{}}`, ` [ 1 , [ ] ,"a"] `, `{"a":`, `{"a"`, `[,,`, `{"a":1 2}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, want []string
		rawjson.Find(text, "a", "").Text()
		for name, value := range rawjson.Fragment(text).Members() {
			got = append(got, name+"="+string(value))
		}
		for item := range rawjson.Fragment(text).Items() {
			got = append(got, "="+string(item))
		}
		indexed, err := rawjson.Parse(text)
		if err != nil || !jsontext.Value(text).IsValid() {
			return
		}
		for child := range indexed.Children() {
			want = append(want, child.Key()+"="+child.Raw())
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestCursorFindsTheEndWhereverAPieceEnds(t *testing.T) {
	for _, value := range []string{`{"a":"}\"\\","b":[{}, 1]}`, `"\\\""`, `-1.5`, `[]`} {
		text := value + `,"next"`
		for cut := range len(value) {
			var cursor rawjson.Cursor
			first, endedEarly := cursor.Advance(text[:cut])
			second, ended := cursor.Advance(text[cut:])
			if endedEarly || !ended || first+second != len(value) || cursor.HasSpace != strings.Contains(value, " ") {
				t.Errorf("%s cut at %d: consumed %d and %d, %+v", value, cut, first, second, cursor)
			}
		}
	}
}

// BenchmarkSplit finds the end of each object in a stream, as the informer and the tap do for every event.
func BenchmarkSplit(b *testing.B) {
	var containers []string
	for i := range 20 {
		containers = append(containers, fmt.Sprintf(`{"name":"container-%d","image":"registry.example/shop/web:1.2.3","ports":[{"containerPort":8080}],`+
			`"fieldsV1":{"f:image":{},"f:name":{},"f:resources":{".":{},"f:limits":{}}}}`, i))
	}
	stream := strings.Repeat(`{"metadata":{"name":"web"},"spec":{"containers":[`+strings.Join(containers, ",")+`]}}`, 100)
	b.Run("rawjson", func(b *testing.B) {
		b.SetBytes(int64(len(stream)))
		for b.Loop() {
			for rest := stream; rest != ""; {
				end, _ := new(rawjson.Cursor).Advance(rest)
				rest = rest[end:]
			}
		}
	})
	b.Run("jsontext", func(b *testing.B) {
		b.SetBytes(int64(len(stream)))
		var decoder jsontext.Decoder
		for b.Loop() {
			decoder.Reset(strings.NewReader(stream), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
			var err error
			for err == nil {
				_, err = decoder.ReadValue()
			}
			if err != io.EOF { //nolint:errorlint // The decoder returns io.EOF itself.
				b.Fatal(err)
			}
		}
	})
}
