package logging

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

func TestABlockedLogLosesOnlyWhatIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lines = 5000
		reader, writer := io.Pipe()
		q := NewQueue(writer)
		for i := range lines {
			fmt.Fprintf(q, "%999d\n", i)
			synctest.Wait()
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
		for i, line := range got {
			if line != fmt.Sprint(i) {
				t.Fatalf("line %d is %s", i, line)
			}
		}
	})
}

func TestCloseDoesNotWaitForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		defer reader.Close()
		q := NewQueue(writer)
		fmt.Fprintln(q, "unread")
		q.Close()
		if fmt.Fprintln(q, "late"); q.Dropped() != 1 {
			t.Errorf("%d lines were dropped, want the late one", q.Dropped())
		}
	})
}
