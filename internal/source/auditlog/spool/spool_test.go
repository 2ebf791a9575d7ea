package spool

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func filled(t *testing.T, maxBytes int) (*Spool, []string) {
	t.Helper()
	s := New(maxBytes)
	random := rand.New(rand.NewPCG(1, 2))
	t.Cleanup(s.Close)
	var added []string
	for range 1000 {
		record := fmt.Sprint(random.IntN(300), strings.Repeat("hunter2", random.IntN(40)))
		if err := s.Add([]byte(record)); err != nil {
			t.Fatal(err)
		}
		added = append(added, record)
	}
	return s, added
}

func TestSortsAtAnyLimit(t *testing.T) {
	for _, maxBytes := range []int{1, 5000, 1 << 20} {
		s, want := filled(t, maxBytes)
		slices.Sort(want)
		for pass := range 2 {
			var got []string
			for record, err := range s.Sorted() {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, string(record))
			}
			if !slices.Equal(got, want) {
				t.Errorf("limit %d, pass %d: not the sorted records", maxBytes, pass)
			}
		}
	}
}

func TestTheFileIsUnreadableAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	s, _ := filled(t, 5000)
	stored, err := io.ReadAll(io.NewSectionReader(s.file.file, 0, s.file.size))
	if err != nil || len(stored) < 100_000 || bytes.Contains(stored, []byte("hunter2")) {
		t.Errorf("%d bytes, %v, or a record in the clear", len(stored), err)
	}
	s.Close()
	if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
		t.Errorf("%v, %v", left, err)
	}
}

func TestNoRoomNamesTheRemedy(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if err := New(1).Add([]byte("a")); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Error(err)
	}
}
