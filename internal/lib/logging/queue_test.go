package logging

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestABlockedLogLosesOnlyWhatIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lines = 3 * maxQueuedLines
		reader, writer := io.Pipe()
		q := NewQueue(writer)
		for i := range lines {
			fmt.Fprintf(q, "%06d\n", i)
			time.Sleep(time.Millisecond)
		}
		go func() {
			q.Close()
			writer.Close()
		}()
		text, _ := io.ReadAll(reader)
		got := strings.Fields(string(text))
		if q.Dropped() == 0 || len(got)+int(q.Dropped()) != lines {
			t.Errorf("%d lines were written and %d dropped, of %d", len(got), q.Dropped(), lines)
		}
		if !slices.IsSorted(got) {
			t.Error("the lines are out of order")
		}
	})
}

func TestCloseDoesNotWaitForABlockedLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		defer reader.Close()
		q := NewQueue(writer)
		fmt.Fprintln(q, "unread")
		start := time.Now()
		q.Close()
		if waited := time.Since(start); waited != flushTimeout {
			t.Errorf("Close took %s", waited)
		}
	})
}
