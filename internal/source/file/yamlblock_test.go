package file

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const kubectlYAML = `apiVersion: v1
kind: Pod
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Pod"}

        indented
  creationTimestamp: "2026-03-01T10:00:00Z"
  managedFields:
  - fieldsV1:
      f:spec:
        k:{"name":"web"}:
          .: {}
    manager: kubectl
  uid: 3f2a1c9e-0000-4000-8000-000000000001
spec:
  containers:
  - args:
    - --port=8080
    - '*'
    resources:
      cpu: 100m
  priority: -10
  tolerations: []
status:
  message: 'containers with unready status: [web], and more words that are folded
    onto a second line'
  podIP: 10.0.0.1
  ready: true
  startTime: null
`

// agreesWithLibrary reports whether the block converter took the text.
func agreesWithLibrary(t *testing.T, text string) bool {
	t.Helper()
	converted, ok := convertBlockYAML(text)
	if !ok {
		return false
	}
	reference, err := convertWithLibrary(text)
	if err != nil {
		t.Fatalf("%q became %s, but is not valid: %v", text, converted, err)
	}
	decode := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	if diff := cmp.Diff(decode(reference), decode(converted)); diff != "" {
		t.Fatalf("%q: %s", text, diff)
	}
	return true
}

func FuzzBlockYAML(f *testing.F) {
	f.Add(kubectlYAML)
	f.Add("a:\n  - b: |-\n      c\n    ? d\n    : e\n  -\n  - - 1\n# comment\nf: >\n  g\n")
	f.Add("a: [yes, 0x1f]\nb: 1e3\nc: 010\nd: No\ne: \"\\t\"\nf: 2026-03-01\n1: ~\n")
	f.Add("a: &x 1\nb: *x\n")
	f.Add("a: 1\na: 2\n")
	f.Add("-\n  00")
	f.Fuzz(func(t *testing.T, text string) { agreesWithLibrary(t, text) })
}

func TestBlockYAMLTakesWhatKubectlPrints(t *testing.T) {
	pieces := []string{"a", "no", "1", "0", ".", "e", "-", " ", "  ", ": ", " #", "\n", "\t", "'", `"`, `\`, "é", "<", "_", "{", "x", strings.Repeat("long ", 20)}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var text string
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	const documents = 1000
	taken := 0
	for range documents {
		printed, err := yaml.Marshal(map[string]any{"a": text(), "b": []any{text(), map[string]string{"k" + text(): text()}}})
		if err != nil {
			t.Fatal(err)
		}
		if agreesWithLibrary(t, string(printed)) {
			taken++
		}
	}
	if taken < documents*9/10 || !agreesWithLibrary(t, kubectlYAML) {
		t.Errorf("only %d of %d documents were converted without the library's tree", taken, documents)
	}
}

func BenchmarkYAMLToJSON(b *testing.B) {
	for name, convert := range map[string]func(string) (string, error){"block": yamlToJSON, "library": convertWithLibrary} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(kubectlYAML)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := convert(kubectlYAML); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestBlockYAMLAgreesWithTheLibraryOnAnyArrangementOfLines(t *testing.T) {
	indents := []string{"", "", " ", "  ", "  ", "    "}
	starts := []string{"", "", "", "- ", "-", "-   ", "? ", ": ", "# ", "\t", "a: ", "b: ", "c:", "d:", "- e: ", "- f:", `"g": `, "<<: ", "1: "}
	values := []string{"", "", "", "x", "x", "1", "|", "|-", "|+", ">", "'x", "y'", `"x`, `y"`, "[x,", "y]", "{z: 1}", "&n", "*n", "!!str 1", "x # y", "~", "x:", "  "}
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	taken := 0
	for range 20_000 {
		text := pick([]string{"k: ", "k:", "- ", "- k: ", "k:\n  l: "}) + pick(values)
		for range random.IntN(4) {
			text += "\n" + pick(indents) + pick(starts) + pick(values)
		}
		if agreesWithLibrary(t, text+pick([]string{"", "\n", "\n\n"})) {
			taken++
		}
	}
	if taken < 1000 {
		t.Errorf("only %d texts were converted, so little was compared", taken)
	}
}
