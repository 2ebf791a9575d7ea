package classify_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"churn-exporter/internal/classify"
	"churn-exporter/internal/lib/fieldpath"
	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

func TestOutsideStatusARestampKeepsStepWithTheClock(t *testing.T) {
	const (
		year     = 365 * 24 * time.Hour
		interval = 10 * time.Minute
		moved    = "real/timestamp"
	)
	stamp := func(offset time.Duration) string { return now.Add(offset).Format(time.RFC3339) }
	epoch := func(offset time.Duration) string { return strconv.FormatInt(now.Add(offset).UnixMilli(), 10) }
	version := func(metadata, value string) fieldpath.Version {
		object, err := rawjson.Parse(fmt.Sprintf(`{"metadata":{%s},"data":{"syncedAt":%q}}`, metadata, value))
		if err != nil {
			t.Fatal(err)
		}
		return fieldpath.NewVersion(object)
	}
	clocks := map[string]func(value string, written time.Duration) fieldpath.Version{
		"the source": func(value string, written time.Duration) fieldpath.Version {
			v := version("", value)
			v.Time = now.Add(written)
			return v
		},
		"managedFields": func(value string, written time.Duration) fieldpath.Version {
			return version(`"managedFields":[{"time":"`+stamp(written)+`","fieldsV1":{"f:data":{"f:syncedAt":{}}}}]`, value)
		},
		"none": func(value string, _ time.Duration) fieldpath.Version { return version("", value) },
	}
	for _, c := range []struct{ why, before, after, want string }{
		{"it lands at the time of the write", stamp(-year), stamp(-2 * time.Second), timestamp},
		{"a cutoff moves by a year", stamp(-2 * year), stamp(-year), moved},
		{"an expiry is an hour from each write", stamp(time.Hour - interval), stamp(time.Hour + time.Second), timestamp},
		{"an expiry is put off", stamp(time.Hour - interval), stamp(2 * time.Hour), moved},
		{"an expiry is brought forward to now", stamp(year), stamp(0), moved},
		{"it moves back by the time that has passed", stamp(time.Hour + interval), stamp(time.Hour), moved},
		{"an epoch keeps step", epoch(-interval), epoch(0), timestamp},
		{"an epoch jumps", epoch(-interval), epoch(year), moved},
		{"a stamp beside a cutoff that stays", stamp(-interval) + " " + stamp(year), stamp(0) + " " + stamp(year), timestamp},
		{"a stamp beside a cutoff that moves", stamp(-interval) + " " + stamp(year), stamp(0) + " " + stamp(2*year), moved},
		{"a cutoff in a document", "a: 1\nb: " + stamp(year), "b: " + stamp(2*year) + "\na: 1", moved},
	} {
		for name, clock := range clocks {
			want := c.want
			if name == "none" {
				want = moved
			}
			if got := classification(classify.Compare(model.Object{}, clock(c.before, -interval), clock(c.after, 0))); got != want {
				t.Errorf("%s, with the clock from %s: got %s, want %s", c.why, name, got, want)
			}
		}
	}
}
