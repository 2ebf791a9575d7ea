package feed

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"churn-exporter/internal/detect/operation"
	"churn-exporter/internal/model"
)

type bench struct {
	*Feeds
	t   *testing.T
	now time.Time
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t}
	b.Feeds = New(func() time.Time { return b.now })
	return b
}

func (b *bench) write(group, name string, version int) {
	w := &model.Write{Object: model.Object{Group: group, Resource: "services", Name: name}, ResourceVersion: strconv.Itoa(version)}
	b.Add(&operation.Operation{Verb: operation.Update, Object: &w.Object, Write: w})
}

// read does not wait.
func (b *bench) read(name, cursor string) model.Batch {
	b.t.Helper()
	ctx, cancel := context.WithCancel(b.t.Context())
	cancel()
	batch, err := b.Read(ctx, model.Filter{Resource: "services", Name: name}, cursor)
	if err != nil {
		b.t.Fatal(err)
	}
	return batch
}

func TestAWriteIsHeldUntilItIsConfirmed(t *testing.T) {
	b := newBench(t)
	b.write("", "a", 0)
	start := b.read("a", "")
	b.write("", "a", 1)
	b.write("", "b", 2)
	b.write("serving.knative.dev", "a", 3)
	var batch model.Batch
	for range 2 {
		batch = b.read("a", start.Cursor)
		if len(batch.Items) != 1 || batch.Items[0].ResourceVersion != "1" {
			t.Fatalf("got %+v", batch)
		}
	}
	batch = b.read("a", batch.Cursor)
	if len(batch.Items) != 0 || batch.Missed != 0 || b.bytes != 0 {
		t.Errorf("got %+v, with %d bytes held", batch, b.bytes)
	}
}

func TestAReaderThatFallsBehindIsToldHowFarAndHarmsNoOther(t *testing.T) {
	const storm = 50000
	b := newBench(t)
	cursor := b.read("a", "").Cursor
	quiet := b.read("b", "").Cursor
	b.write("", "b", 0)
	for version := range storm {
		b.write("", "a", version)
	}
	if batch := b.read("b", quiet); b.bytes > maxBytes || len(batch.Items) != 1 {
		t.Errorf("%d bytes held; the quiet reader got %+v", b.bytes, batch)
	}
	batch := b.read("a", cursor)
	next := int(batch.Missed)
	if next == 0 {
		t.Error("nothing was missed")
	}
	for ; len(batch.Items) > 0; batch = b.read("a", batch.Cursor) {
		for _, e := range batch.Items {
			if e.ResourceVersion != strconv.Itoa(next) {
				t.Fatalf("got %s, want %d", e.ResourceVersion, next)
			}
			next++
		}
	}
	if next != storm {
		t.Errorf("read or missed %d of %d", next, storm)
	}
}

func TestReadersAreBoundedAndThoseWhoLeftAreToldOnReturn(t *testing.T) {
	b := newBench(t)
	var cursor string
	for range maxReaders {
		cursor = b.read("a", "").Cursor
	}
	if _, err := b.Read(t.Context(), model.Filter{}, ""); !errors.Is(err, model.ErrTooManyReaders) {
		t.Errorf("got %v", err)
	}
	b.now = b.now.Add(2 * idleTimeout)
	b.write("", "a", 1)
	if b.bytes != 0 || !b.read("a", cursor).Reset {
		t.Errorf("%d bytes held, or no reset", b.bytes)
	}
}
