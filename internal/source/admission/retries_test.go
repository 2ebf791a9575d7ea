package admission

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"churn-exporter/internal/model"
)

// script drives object "0". The real API server's part in these orders is in test/e2e.
type script struct {
	*world
	version int
}

func (s *script) noOp(then time.Duration) {
	s.unchanged("0", strconv.Itoa(s.version))
	time.Sleep(then)
}

func (s *script) store(then time.Duration, edits ...func(*model.Update)) {
	s.version++
	u := update("0", strconv.Itoa(s.version-1), strconv.Itoa(s.version))
	for _, edit := range edits {
		edit(&u)
	}
	s.with(func() {
		s.cached["0"] = u.ResourceVersion
		s.stored["0"] = u.ResourceVersion
		s.clusterAt = s.version
	})
	s.source.Updated(u)
	time.Sleep(then)
}

func byRequester(u *model.Update) {
	u.JSON = strings.Replace(u.JSON, `"uid"`, `"managedFields":[{"manager":"_user","time":"2025-01-01T00:00:00Z"}],"uid"`, 1)
}

func evicted(u *model.Update) {
	u.OldJSON = ""
	u.OldUnknown = true
}

const ms = time.Millisecond

// reconcile is a no-op with a write on its heels. The first is never counted: it marks the object as overtaken.
func (s *script) reconcile(then time.Duration, edits ...func(*model.Update)) {
	s.noOp(50 * ms)
	s.store(then, edits...)
}

func TestNoOpsBesideRealWrites(t *testing.T) {
	for why, tc := range map[string]struct {
		run                 func(*script)
		counted, superseded int
	}{
		"each retry of a counted request is discarded, and the next request is not": {func(s *script) {
			for range 3 {
				s.noOp(700 * ms)
				s.store(300 * ms)
			}
			s.noOp(time.Second)
			s.noOp(0)
		}, 2, 3},
		"no webhook waits this long": {func(s *script) {
			s.noOp(time.Second)
			s.store(retryTime)
			s.noOp(0)
		}, 2, 0},
		"a requester that went on to write was not waiting": {func(s *script) {
			s.noOp(time.Second)
			s.store(0, byRequester)
			s.noOp(0)
		}, 2, 0},
		"reconciles every 3 s": {func(s *script) {
			for range 9 {
				s.reconcile(3 * time.Second)
			}
		}, 8, 1},
		"reconciles every second, by a known writer": {func(s *script) {
			for range 9 {
				s.reconcile(time.Second, byRequester)
			}
		}, 8, 1},
		"a review that is carried while its probe is under way counts once": {func(s *script) {
			s.reconcile(time.Minute)
			s.with(func() { s.probeTime = 500 * ms })
			s.noOp(600 * ms)
			s.store(0)
		}, 1, 1},
		"a quick retry counts in the place of the carried review": {func(s *script) {
			s.reconcile(time.Minute)
			s.reconcile(20 * ms)
			s.noOp(0)
		}, 1, 2},
		"a slow retry of a carried review is discarded": {func(s *script) {
			s.reconcile(time.Minute)
			s.reconcile(time.Second)
			s.noOp(0)
		}, 1, 2},
		"a second write may be the retry, stored": {func(s *script) {
			s.reconcile(time.Minute)
			s.reconcile(20 * ms)
			s.store(0)
		}, 0, 2},
		"the early probe shows that the copy was stale": {func(s *script) {
			s.reconcile(time.Minute)
			s.with(func() { s.stored["0"] = "12" })
			s.reconcile(0)
		}, 0, 2},
		"without the old version, the write may be the request itself": {func(s *script) {
			s.reconcile(time.Minute)
			s.reconcile(0, evicted)
		}, 0, 2},
		"without the old version, the write is not known as the requester's own": {func(s *script) {
			s.noOp(time.Second)
			s.store(0, byRequester, evicted)
			s.noOp(0)
		}, 1, 1},
		"the write may be the request itself, re-encoded": {func(s *script) {
			s.reconcile(time.Minute)
			s.reconcile(0, func(u *model.Update) { u.JSON = thing("0", "12", `"n":11`) })
		}, 0, 2},
	} {
		t.Run(why, func(t *testing.T) {
			inWorld(t, 1, func(t *testing.T, w *world) {
				w.clusterAt = 10
				tc.run(&script{w, 10})
				time.Sleep(time.Minute)
				want := map[string]int{OutcomeCounted: tc.counted, OutcomeSuperseded: tc.superseded}
				for outcome, n := range want {
					if n == 0 {
						delete(want, outcome)
					}
				}
				w.want(t, want)
			})
		})
	}
}
