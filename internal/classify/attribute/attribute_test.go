package attribute_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/classify/attribute"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// These cover what the recordings in cmd/churn-exporter/testdata, from a real server, do not.

func entry(manager string, second int, fields string) string {
	return fmt.Sprintf(`{"manager":%q,"operation":"Update","time":"2026-03-01T10:00:%02dZ","fieldsV1":%s}`, manager, second, fields)
}

func object(metadata, rest string, entries ...string) string {
	return `{"metadata":{` + metadata + `"managedFields":[` + strings.Join(entries, ",") + `]}` + rest + `}`
}

func diff(before, after string) (a, b fieldpath.Version, changes []classify.Change, ok bool) {
	x, errX := rawjson.Parse(before)
	y, errY := rawjson.Parse(after)
	a = fieldpath.NewVersion(x)
	b = fieldpath.NewVersion(y)
	return a, b, classify.Compare(model.Object{}, a, b).Changes, errX == nil && errY == nil
}

func TestWrite(t *testing.T) {
	ownsA := `{"f:spec":{"f:a":{}}}`
	ownsB := `{"f:spec":{"f:b":{}}}`
	ownsX := `{"f:spec":{"f:l":{"k:{\"name\":\"x\"}":{}}}}`
	ownsY := `{"f:spec":{"f:l":{"k:{\"name\":\"y\"}":{}}}}`
	xy := `,"spec":{"l":[{"name":"x"},{"name":"y"}]}`
	yx := `,"spec":{"l":[{"name":"y"},{"name":"x"}]}`
	still := func(before, after string, entries ...string) [2]string {
		return [2]string{object("", before, entries...), object("", after, entries...)}
	}
	for _, c := range []struct {
		why      string
		versions [2]string
		want     string
	}{
		{"a second write in one second moves nothing",
			still(`,"spec":{"a":1}`, `,"spec":{"a":2}`, entry("one", 5, ownsA), entry("two", 5, ownsB)), "one managed-fields []"},
		{"an owner with an old time did not write, as when a webhook sets its field",
			still(`,"spec":{"a":1}`, `,"spec":{"a":2}`, entry("one", 1, ownsA), entry("two", 5, ownsB)), "_unknown none [one two]"},
		{"the creator's empty spec proves nothing",
			still(`,"spec":{}`, `,"spec":{"a":"n"}`, entry("one", 5, `{"f:spec":{}}`)), "_unknown none [one]"},
		{"nor for a list in it",
			still(`,"spec":{}`, `,"spec":{"l":[1]}`, entry("one", 5, `{"f:spec":{}}`)), "_unknown none [one]"},
		{"no manager of a Pod has bound it",
			still(`,"spec":{}`, `,"spec":{"nodeName":"n"}`, entry("one", 5, ownsA)), "_unknown none []"},
		{"a shorter atomic list is its owner's write",
			still(`,"spec":{"a":[1,2]}`, `,"spec":{"a":[1]}`, entry("one", 5, ownsA)), "one managed-fields []"},
		{"fields of two owners are no one write",
			still(`,"spec":{"a":1,"b":1}`, `,"spec":{"a":2,"b":2}`, entry("one", 5, ownsA), entry("two", 5, ownsB)), "_unknown none [one two]"},
		{"a list's sole owner is inferred", still(xy, yx, entry("one", 1, ownsX), entry("two", 5, ownsB)), "one inferred []"},
		{"a shared list tells nothing", still(xy, yx, entry("one", 1, ownsX), entry("two", 5, ownsY)), "_unknown none [two one]"},
		{"nor does one shared with a made-up manager",
			still(xy, yx, entry("one", 1, ownsX), entry("before-first-apply", 1, ownsY)), "_unknown none [one]"},
		{"a removal leaves an empty container, which is no atomic value", [2]string{
			object("", `,"spec":{"a":{"b":1}}`, entry("one", 5, `{"f:spec":{"f:a":{".":{},"f:b":{}}}}`), entry("two", 1, ownsB)),
			object("", `,"spec":{"a":{}}`, entry("one", 5, ownsA), entry("two", 1, ownsB)),
		}, "_unknown none [one two]"},
		{"between two dumps, the owner of the change is told from others that moved", [2]string{
			object("", `,"spec":{"a":1}`, entry("one", 1, ownsA), entry("two", 1, ownsB)),
			object("", `,"spec":{"a":2}`, entry("one", 3, ownsA), entry("two", 5, ownsB)),
		}, "one managed-fields []"},
		{"a graceful delete is nobody's", [2]string{
			object("", `,"spec":{"a":1}`, entry("one", 5, ownsA)),
			object(`"deletionTimestamp":"2026-03-01T10:00:05Z",`, `,"spec":{"a":2}`, entry("one", 5, ownsA)),
		}, "_unknown none [one]"},
	} {
		a, b, changes, ok := diff(c.versions[0], c.versions[1])
		w := attribute.Write(a, b, changes)
		if got := fmt.Sprint(w.Controller, " ", w.Evidence, " ", w.Suspects); got != c.want || !ok {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}

func applied(entry string) string { return strings.Replace(entry, `"Update"`, `"Apply"`, 1) }

func viaStatus(entry string) string {
	return strings.Replace(entry, `"operation"`, `"subresource":"status","operation"`, 1)
}

const (
	ownsLabel        = `{"f:metadata":{"f:labels":{"f:a":{}}}}`
	ownsSpec         = `{"f:spec":{"f:a":{}}}`
	ownsStatus       = `{"f:status":{"f:a":{}}}`
	ownsLabelAndSpec = `{"f:metadata":{"f:labels":{"f:a":{}}},"f:spec":{"f:a":{}}}`
	labelled         = `"labels":{"a":"x"},`
)

func TestSuspects(t *testing.T) {
	creator := entry("creator", 1, ownsSpec)
	reporter := viaStatus(entry("reporter", 9, ownsStatus))
	labeller := entry("labeller", 2, ownsLabel)
	labelsToo := entry("creator", 1, `{"f:metadata":{"f:labels":{"f:b":{}}}}`)
	const created = `"creationTimestamp":"2026-03-01T10:00:01Z",`
	for _, c := range []struct{ why, before, after, want string }{
		{"a manager may remove its own label, and one that writes status does not",
			object(labelled, "", creator, entry("labeller", 2, ownsLabel), reporter), object("", "", creator, reporter), "[labeller creator]"},
		{"an apply would have stamped its entry",
			object(labelled, "", applied(entry("applier", 1, ownsLabelAndSpec)), entry("other", 2, `{"f:b":{}}`)),
			object("", "", applied(entry("applier", 1, ownsSpec)), entry("other", 2, `{"f:b":{}}`)), "[other applier]"},
		{"a label set through status is seldom removed that way",
			object(labelled, "", creator, viaStatus(entry("reporter", 9, ownsLabel))), object("", "", creator), "[creator reporter]"},
		{"an injected field goes when the object's own manager writes it anew",
			object("", `,"spec":{"b":1}`, creator, entry("injector", 2, `{"f:spec":{"f:b":{}}}`)), object("", `,"spec":{}`, creator), "[creator injector]"},
		{"the creator does not write status",
			object("", `,"status":{"a":1}`, creator, reporter), object("", `,"status":{}`, creator), "[reporter]"},
		{"unless status is no subresource",
			object("", `,"status":{"a":1}`, creator, entry("reporter", 9, ownsStatus)), object("", `,"status":{}`, creator), "[reporter creator]"},
		{"among equals, the latest writer",
			object(labelled, "", creator, entry("later", 2, ownsSpec)), object("", "", creator, entry("later", 2, ownsSpec)), "[later creator]"},
		{"to have created the object is no evidence",
			object(created+labelled, "", creator, labeller), object(created, "", creator), "[labeller]"},
		{"to own a label beside the lost one is",
			object(created+`"labels":{"a":"x","b":"y"},`, "", labelsToo, labeller), object(created+`"labels":{"b":"y"},`, "", labelsToo), "[labeller creator]"},
		{"and so is a later write",
			object(created+labelled, "", entry("creator", 5, ownsSpec), labeller), object(created, "", entry("creator", 5, ownsSpec)), "[labeller creator]"},
		{"anyone may delete",
			object("", "", creator, reporter), object(`"deletionTimestamp":"2026-03-01T10:00:10Z",`, "", creator, reporter), "[reporter creator]"},
	} {
		a, b, changes, ok := diff(c.before, c.after)
		if got := fmt.Sprint(attribute.Write(a, b, changes).Suspects); got != c.want || !ok {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}

func TestOverwrites(t *testing.T) {
	const (
		relabelled = `"labels":{"a":"y"},`
		one, two   = `,"spec":{"a":1}`, `,"spec":{"a":2}`
		itsLabel   = "[{owner metadata.labels.a false}]"
	)
	now := time.Date(2026, 3, 1, 10, 0, 30, 5e8, time.UTC)
	owner := entry("owner", 1, ownsLabelAndSpec)
	shorn := entry("owner", 1, ownsSpec)
	forcer := applied(entry("other", 30, ownsSpec))
	for _, c := range []struct{ why, before, after, writer, want string }{
		{"changed", object(labelled, "", owner), object(relabelled, ""), "other", itsLabel},
		{"removed with the whole map", object(labelled, "", owner), object("", ""), "other", itsLabel},
		{"generation moves with a Deployment's annotations", object(`"generation":1,`+labelled, "", owner), object(`"generation":2,`+relabelled, ""), "other", itsLabel},
		{"its own", object(labelled, "", owner), object("", "", shorn), "owner", "[]"},
		{"added beside it", object(labelled, "", owner), object(`"labels":{"a":"x","b":"y"},`, ""), "other", "[]"},

		{"an untraced removal may be anyone's", object(labelled, "", owner), object("", "", shorn), model.Unknown, "[{owner metadata.labels.a true}]"},
		{"a service account may be the owner", object(labelled, "", owner), object("", "", shorn), "sa:shop/default", "[{owner metadata.labels.a true}]"},
		{"and is, under its name", object(labelled, "", owner), object("", "", shorn), "sa:shop/owner", "[]"},
		{"an idle applier did not remove it", object(labelled, "", applied(owner)), object("", "", applied(shorn)), model.Unknown, itsLabel},
		{"nor that of one who writes status", object(labelled, "", viaStatus(owner)), object("", "", viaStatus(shorn)), model.Unknown, itsLabel},
		{"it is the owner's if that wrote just then",
			object(labelled, "", applied(entry("owner", 30, ownsLabelAndSpec))), object("", "", applied(entry("owner", 30, ownsSpec))), model.Unknown, "[]"},
		{"a manager's only label is lost like any other",
			object(labelled, "", entry("owner", 1, ownsLabel)), object("", ""), model.Unknown, "[{owner metadata.labels.a true}]"},
		{"an applier may have taken back its only label",
			object(labelled, "", applied(entry("owner", 1, ownsLabel))), object("", ""), model.Unknown, "[{owner metadata.labels.a true}]"},

		{"a forced apply takes any field", object("", one, shorn), object("", two, forcer), "other", "[{owner spec.a false}]"},
		{"and an atomic list as a whole", object("", `,"spec":{"a":[1,2]}`, shorn), object("", `,"spec":{"a":[3,4]}`, forcer), "other", "[{owner spec.a false}]"},
		{"an update of spec is ordinary", object("", one, shorn), object("", two, entry("other", 30, ownsSpec)), "other", "[]"},
		{"an apply that fills an empty container takes nothing",
			object("", `,"spec":{}`, entry("owner", 1, `{"f:spec":{}}`)), object("", two, entry("owner", 1, `{"f:spec":{}}`), forcer), "other", "[]"},
	} {
		a, b, changes, ok := diff(c.before, c.after)
		if got := fmt.Sprint(attribute.Overwrites(a, b, changes, now, c.writer)); got != c.want || !ok {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}

// FuzzManagedFields checks that any managedFields give one of their own names, or none.
func FuzzManagedFields(f *testing.F) {
	f.Add(entry("a", 1, `{"f:spec":{"f:l":{"k:{\"name\":\"x\"}":{"f:v":{}},"v:1":{},"i:0":{}}}}`), entry("b", 2, `{"f:spec":{"f:l":{"k:":1}}}`))
	f.Add(`null,[],{"manager":1,"fieldsV1":[]}`, `{"manager":"before-first-apply","time":{}}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		a, b, changes, ok := diff(object(`"labels":{"a":"1"},`, `,"spec":{"l":[{"name":"x","v":1}]}`, before), object("", `,"spec":{"l":[{"name":"x","v":2}]}`, after))
		if !ok {
			return
		}
		attribute.Overwrites(a, b, changes, time.Time{}, model.Unknown)
		w := attribute.Write(a, b, changes)
		isListed := slices.ContainsFunc(b.Entries, func(e fieldpath.Entry) bool { return e.IsWriter() && e.Manager == w.Controller })
		if !isListed && w.Evidence != model.NoEvidence {
			t.Fatalf("named %q, which is no writer of the object", w.Controller)
		}
	})
}
