package file_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
	"churn-exporter/internal/source/file"
)

// transcript is a sink that writes down what it is told.
type transcript struct{ lines []string }

func (t *transcript) add(what string, e model.Event) {
	if e.By != nil {
		what += " by " + e.By.Controller
	}
	t.lines = append(t.lines, what)
}

func (t *transcript) Updated(u model.Update) {
	t.add(fmt.Sprintf("%s %s>%s", u.Resource, rawjson.Find(u.OldJSON, "spec", "replicas"), rawjson.Find(u.JSON, "spec", "replicas")), u.Event)
}
func (t *transcript) Created(e model.Event)   { t.add("created", e) }
func (t *transcript) Deleted(e model.Event)   { t.add("deleted", e) }
func (t *transcript) Dropped(e model.Event)   { t.add("dropped", e) }
func (t *transcript) Refused(r model.Refusal) { t.add(r.Status, r.Event) }

func (t *transcript) Queried(q model.Query) {
	t.add(q.Verb+" "+q.Resource, model.Event{By: &q.By})
}

// Unclassified shows in the notes.
func (t *transcript) Unclassified(model.Event) {}

func inputsOf(files ...string) []file.Input {
	var inputs []file.Input
	for i, text := range files {
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
		inputs = append(inputs, file.Input{Name: fmt.Sprint("file", i), Open: open})
	}
	return inputs
}

// read returns what the sink was told, and the notes.
func read(filter *file.Filter, files ...string) (said, notes string, err error) {
	var sink transcript
	result, err := file.Run(context.Background(), inputsOf(files...), file.Options{Filter: *filter}, &sink)
	return strings.Join(sink.lines, ", "), strings.Join(result.Notes, "\n"), err
}

func version(resourceVersion, replicas int) string {
	return fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"creationTimestamp":"2026-01-01T00:00:00Z",`+
		`"managedFields":[{"manager":"m","time":"2026-03-01T10:00:%02dZ"}],"name":"web","namespace":"shop","resourceVersion":"%d","uid":"u"},`+
		`"spec":{"note":"é\nb","replicas":%[1]d}}`, replicas, resourceVersion)
}

func event(kind, object string) string { return `{"object":` + object + `,"type":"` + kind + `"}` }

func each(convert func(string) string, separator string, documents ...string) string {
	converted := make([]string, len(documents))
	for i, document := range documents {
		converted[i] = convert(document)
	}
	return strings.Join(converted, separator)
}

func indented(text string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", "    ")
	return out.String() + "\n"
}

func asYAML(text string) string {
	out, _ := yaml.JSONToYAML([]byte(text))
	return string(out)
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

var (
	objects = []string{version(1, 1), version(2, 2), version(3, 3)}
	events  = []string{event("ADDED", objects[0]), event("MODIFIED", objects[1]), event("MODIFIED", objects[2])}
)

const (
	firstUpdate = "deployments 1>2"
	bothUpdates = firstUpdate + ", deployments 2>3"
)

func TestEveryWayOfSavingGivesOneResult(t *testing.T) {
	list := func(items ...string) string {
		return `{"apiVersion":"v1","items":[` + strings.Join(items, ",") + `],"kind":"List","metadata":{"resourceVersion":""}}`
	}
	bare := strings.ReplaceAll(strings.Join(objects, ","), `"apiVersion":"apps/v1","kind":"Deployment",`, "")
	forms := map[string][]string{
		"event lines":          {strings.Join(events, "\n")},
		"indented events":      {each(indented, "", events...)},
		"indented objects":     {each(indented, "", objects...)},
		"YAML events":          {each(asYAML, "---\n", events...)},
		"YAML objects":         {"# saved\n---\n" + each(asYAML, "---\n", objects...) + "---\n"},
		"no last newline":      {strings.TrimSpace(each(asYAML, "---\n", objects...))},
		"lines that end in CR": {strings.ReplaceAll(each(asYAML, "---\n", events...), "\n", "\r")},
		"appended dumps":       {each(asYAML, "", objects...)},
		"dumps":                {asYAML(objects[0]), indented(objects[1]), asYAML(list(objects[2]))},
		"overlapping":          {strings.Join(events[:2], ""), event("ADDED", objects[1]) + events[2]},
		"a List":               {indented(list(objects...))},
		"a typed list":         {`{"kind":"DeploymentList","apiVersion":"apps/v1","items":[` + bare + `]}`},
		"a YAML List":          {asYAML(list(objects...))},
		"an indented one":      {"kind: List\nitems:\n  " + strings.TrimSpace(strings.ReplaceAll(asYAML("["+strings.Join(objects, ",")+"]"), "\n", "\n  "))},
		"one with anchors":     {strings.Replace(strings.ReplaceAll(asYAML(list(objects...)), "uid: u", "uid: *id"), "*id", "&id u", 1)},
		"^C after JSON":        {each(indented, "", events...) + "^C"},
		"^C after YAML":        {each(asYAML, "---\n", events...) + "^C\n"},
		"^C after a value":     {strings.TrimSpace(each(asYAML, "---\n", objects...)) + "^C\n"},
		"JSON below a comment": {"# saved today\n" + strings.Join(events, "\n")},
		"an array":             {"[" + strings.Join(events, ",") + "]"},
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return text
		}
	}
	for encoding, encode := range map[string]func(string) string{
		"plain": strings.Clone, "gzip": zipped,
		"CRLF and BOM":      func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"PowerShell":        utf16(unicode.LittleEndian),
		"big-endian UTF-16": utf16(unicode.BigEndian),
	} {
		for form, files := range forms {
			encoded := make([]string, len(files))
			for i, text := range files {
				encoded[i] = encode(text)
			}
			if said, notes, err := read(&file.Filter{}, encoded...); said != bothUpdates || notes != "" || err != nil {
				t.Errorf("%s, %s: %q, %q, %v", form, encoding, said, notes, err)
			}
		}
	}
}

func TestKubectlsMessagesAreSkipped(t *testing.T) {
	const warning, klog, failure = "Warning: v1 Endpoints is deprecated\n", "W0301 10:00:00.000000 1 reflector.go:1] watch ended\n", "error: stream error"
	for form, text := range map[string]string{
		"in Markdown": "```json\n// saved today\n" + each(indented, "", events...) + "```\n",
		"under nohup": "nohup: ignoring input\n" + warning + each(indented, "", events...) + failure,
		"JSON":        warning + indented(events[0]) + klog + each(indented, "", events[1:]...) + failure,
		"YAML":        warning + asYAML(objects[0]) + klog + "---\n" + each(asYAML, "---\n", objects[1:]...) + failure,
	} {
		if said, notes, err := read(&file.Filter{}, text); said != bothUpdates || !strings.Contains(notes, "skipped: 3, the first at line 1") || err != nil {
			t.Errorf("%s: %q, %q, %v", form, said, notes, err)
		}
	}
}

func TestAYAMLListIsReadItemByItem(t *testing.T) {
	list := asYAML(`{"apiVersion":"v1","items":[` + strings.Join(objects, ",") + `],"kind":"List"}`)
	// What has been passed on before the last item breaks cannot have waited for it.
	said, _, err := read(&file.Filter{}, strings.Replace(list, "replicas: 3", "replicas: a: b", 1))
	if want := fmt.Sprintf("line %d: ", strings.Count(list, "\n")-1); said != firstUpdate || err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q, %v, want %s", said, err, want)
	}
	if said, notes, err := read(&file.Filter{}, list[:len(list)-30]); said != firstUpdate || !strings.Contains(notes, "cut off") || err != nil {
		t.Errorf("%q, %q, %v", said, notes, err)
	}
}

func TestACutAnywhereInTheLastEventKeepsTheRest(t *testing.T) {
	for form, parts := range map[string][2]string{
		"lines":        {events[0] + "\n" + events[1] + "\n", events[2]},
		"indented":     {each(indented, "", objects[:2]...), strings.TrimSpace(indented(objects[2]))},
		"YAML events":  {each(asYAML, "---\n", events[:2]...) + "---\n", strings.TrimSpace(asYAML(events[2]))},
		"YAML objects": {each(asYAML, "---\n", objects[:2]...) + "---\n", strings.TrimSpace(asYAML(objects[2]))},
	} {
		for cut := 1; cut < len(parts[1]); cut++ {
			// A bare YAML object that ends with a line is as good as whole.
			if form == "YAML objects" && parts[1][cut-1] == '\n' {
				continue
			}
			if said, notes, err := read(&file.Filter{}, parts[0]+parts[1][:cut]); said != firstUpdate || !strings.Contains(notes, "cut off") || err != nil {
				t.Fatalf("%s, ending %q: %q, %q, %v", form, parts[1][max(0, cut-30):cut], said, notes, err)
			}
		}
	}
	for name, text := range map[string]string{
		"^C":   events[0] + events[1] + events[2][:40] + "^C\n",
		"gzip": zipped(events[0]+events[1]) + zipped(events[2])[:60],
	} {
		if said, notes, err := read(&file.Filter{}, text); said != firstUpdate || !strings.Contains(notes, "cut off") || err != nil {
			t.Errorf("%s: %q, %q, %v", name, said, notes, err)
		}
	}
}

func TestUnreadableInputNamesFilePositionAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":             "file0: empty",
		events[0][:50]: "file0: line 1: the file ends in the middle",
		events[0] + "\n" + events[1][:50] + "\n" + events[2]:          "file0: line 2: invalid JSON at byte",
		indented(objects[0]) + "{\n\"a\": oops}":                      "file0: line 23: invalid JSON",
		events[0] + "\n\n" + `{"hello":1}`:                            "file0: line 3: this is no watch event",
		event("CHANGED", objects[0]):                                  `line 1: the watch event's type is "CHANGED"`,
		"NAME  READY\nweb   1/1\n":                                    "-o json or -o yaml",
		"---\na: 1\nb: [\nc: d: e\n---\n":                             "neither JSON nor valid YAML",
		"PK\x03\x04":                                                  "zip file",
		`{"kind":"Status","metadata":{}}`:                             "error reply",
		strings.Repeat(`{"a":`, 300) + "1" + strings.Repeat("}", 300): "nested deeper than 256",
		`{"a":"` + strings.Repeat("x", 17<<20) + `"}`:                 "larger than 16 MiB",
		events[0] + "\n" + `{"auditID":"1","verb":"get"}`:             "line 2: audit events are mixed",
	} {
		if _, _, err := read(&file.Filter{}, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestWhatIsNoWrite(t *testing.T) {
	withoutManagers := strings.NewReplacer("managedFields", "other")
	for _, c := range []struct {
		why, said, note string
		files           []string
	}{
		{"a deletion without events", firstUpdate + ", deleted", "", []string{objects[0] + objects[1] + version(3, 2)}},
		{"unless the object lives on", "deployments 1>1, deployments 1>3", "", []string{objects[0] + version(2, 1) + objects[2]}},
		{"another object of the same name", "", "", []string{objects[0], strings.Replace(objects[1], `"u"`, `"v"`, 1)}},
		{"a watch that began again", "", "version before them", []string{events[0] + event("ADDED", objects[2])}},
		{"versions in the wrong order", "", "oldest first", []string{objects[1] + objects[0]}},
		{"no managedFields", firstUpdate, "--show-managed-fields", []string{withoutManagers.Replace(objects[0] + objects[1])}},
		{"a field called items", firstUpdate, "", []string{`{"items":[1],` + objects[0][1:], `{"items":[],` + objects[1][1:]}},
		{"Secrets", "", "'*,secrets'", []string{strings.NewReplacer("apps/", "", "Deployment", "Secret").Replace(objects[0] + objects[1])}},
	} {
		if said, notes, err := read(&file.Filter{}, c.files...); said != c.said || !strings.Contains(notes, c.note) || err != nil {
			t.Errorf("%s: %q, %q, %v", c.why, said, notes, err)
		}
	}
}

func TestFilter(t *testing.T) {
	for _, c := range []struct {
		filter file.Filter
		want   string
	}{
		{file.Filter{Resources: []string{"Deployment"}, Namespaces: []string{"shop"}}, bothUpdates},
		{file.Filter{Resources: []string{"deploy"}}, bothUpdates},
		{file.Filter{Resources: []string{"*.apps"}}, bothUpdates},
		{file.Filter{Resources: []string{"deployments.v1.apps"}}, bothUpdates},
		{file.Filter{Resources: []string{"all"}}, bothUpdates},
		{file.Filter{Resources: []string{"pods"}}, ""},
		{file.Filter{ExcludeResources: []string{"deployments.apps"}}, ""},
		{file.Filter{Namespaces: []string{"other"}}, ""},
		{file.Filter{ExcludeNamespaces: []string{"sh*"}}, ""},
	} {
		if said, _, err := read(&c.filter, strings.Join(events, "")); said != c.want || err != nil {
			t.Errorf("%+v: %q, %v", c.filter, said, err)
		}
	}
}

// FuzzFiles checks that any bytes are either read or refused by name.
func FuzzFiles(f *testing.F) {
	f.Add(strings.Join(events, "\n"))
	f.Add(each(asYAML, "---\n", objects...))
	f.Add(zipped(objects[0]))
	f.Add("Warning: old\n" + asYAML(`{"items":[`+strings.Join(objects, ",")+`],"kind":"List"}`) + "^C")
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	_ = writer.WriteHeader(&tar.Header{Name: "log", Size: int64(len(auditLog(created)))})
	_, _ = io.WriteString(writer, auditLog(created))
	f.Add(archive.String())
	f.Add(auditLog(put("a", 1, 2, 2), call{verb: "patch", who: "b", uri: "/scale", returned: 3, replicas: 5}, put("a", 3, 3, 5)))
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := read(&file.Filter{}, text); err != nil && !strings.Contains(err.Error(), "file0") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
