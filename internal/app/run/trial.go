// Package run runs a command behind the tap, and restarts it to see whether it writes again.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"churn-exporter/internal/model"
)

// Plan is what the flags of `run` ask for.
type Plan struct {
	// For bounds each start from its first request on, and the wait for that request.
	For      time.Duration
	Restarts int
	Settle   time.Duration
}

// Tap is the part of the tap that a trial asks.
type Tap interface {
	Busy() bool
	Sync()
	Err() error
}

// Trial is one run.
type Trial struct {
	Plan
	Command  *Command
	Tap      Tap
	Activity *Activity
	// Loops reports whether a loop of the command's writes has been raised.
	Loops func() bool
	// Say tells the user how the trial goes.
	Say func(string)
}

// Result is what a trial adds to the report.
type Result struct {
	// Restarted counts the restarts that took place.
	Restarted int
	// Unsettled holds the last writes of a start that did not settle.
	Unsettled []model.RequestCount
	// Doubt keeps a run that shows nothing wrong from passing: the command failed, or was held up.
	Doubt error
	Notes []string
}

type ending int

const (
	exited ending = iota
	settled
	outOfTime
	interrupted
)

// Run returns once the command and all that it started have ended. Its error says why nothing can be concluded.
func (t *Trial) Run(ctx context.Context) (Result, error) {
	var result Result
	for {
		t.Activity.starting(time.Now())
		process, err := t.Command.Start()
		if err != nil {
			return result, err
		}
		end := t.await(ctx, process)
		awaitedLease := t.Activity.snapshot().awaitsLease(time.Now())
		if end == exited && process.Outlived() && result.Restarted == 0 {
			result.Notes = append(result.Notes, "The command ended and left processes running, which were stopped. Only what runs in the foreground is tested.")
		}
		process.Stop()
		t.Tap.Sync()

		s := t.Activity.snapshot()
		if end == exited && process.Err() != nil {
			if err = t.failure(s, process.Err()); t.Restarts == 0 || !isRepeat(s.lastWrite) {
				return result, err
			}
			result.Doubt = err
		}
		if err := t.unseen(s, end, awaitedLease); err != nil {
			return result, err
		}
		result.Doubt = cmp.Or(result.Doubt, t.Activity.inconclusive())
		switch {
		case end == interrupted && t.Restarts > 0:
			return result, errors.New("interrupted before the last restart had settled")
		case end == interrupted:
			result.Notes = append(result.Notes, fmt.Sprintf("Interrupted after %s.", time.Since(s.at).Round(time.Second)))
		case end == outOfTime && t.Restarts > 0:
			if result.Unsettled = t.Activity.lastWrites(); len(result.Unsettled) == 0 {
				return result, fmt.Errorf("%s was still starting after --for %s; raise it", t.name(), t.For)
			}
			result.Notes = append(result.Notes, fmt.Sprintf("The command never went %s without a write, so it was not restarted again.", t.Settle))
		case result.Restarted < t.Restarts:
			result.Restarted++
			t.Say(fmt.Sprintf("Restart %d of %d.", result.Restarted, t.Restarts))
			continue
		}
		return result, nil
	}
}

func (t *Trial) name() string { return t.Command.Args[0] }

// isRepeat is true of the refusals that a command earns by doing again what is done. kubectl fails on them.
func isRepeat(write model.Request) bool {
	return write.Code == http.StatusConflict || write.Code == http.StatusNotFound && write.Verb == "delete"
}

func (t *Trial) await(ctx context.Context, process *Process) ending {
	// A loop that has been raised and still runs after this long will not settle by the end of --for.
	const hopeless = 30 * time.Second
	const longestElection = 10 * time.Minute
	poll := time.NewTicker(50 * time.Millisecond)
	defer poll.Stop()
	for announced := false; ; {
		select {
		case <-process.Exited():
			return exited
		case <-ctx.Done():
			return interrupted
		case <-poll.C:
		}
		s, now := t.Activity.snapshot(), time.Now()
		switch {
		case !s.requested:
			if now.Sub(s.at) > t.For {
				return outOfTime
			}
		case s.awaitsLease(now):
			if !announced && now.Sub(s.began) > time.Second {
				announced = true
				t.Say(fmt.Sprintf("The command is waiting for Lease %s.", leaseName(s.lease)))
			}
			// The Lease of the last start has to run out first.
			if now.Sub(s.began) > max(t.For, min(3*s.lease.LeaseDuration, longestElection)) {
				return outOfTime
			}
		case t.Restarts > 0 && t.hasSettled(s, now):
			return settled
		case t.Restarts == 0 && now.Sub(s.began) > t.For,
			// A start that went quiet within --for is given its time to settle.
			t.Restarts > 0 && (s.active.Sub(s.began) > t.For || now.Sub(s.began) > t.For+2*t.Settle),
			t.Restarts > 0 && s.active.Sub(s.began) > hopeless && t.Loops():
			return outOfTime
		}
	}
}

func (t *Trial) hasSettled(s start, now time.Time) bool {
	if now.Sub(s.active) < t.Settle || t.Tap.Busy() {
		return false
	}
	t.Tap.Sync()
	return t.Activity.snapshot().active.Equal(s.active)
}

func (t *Trial) failure(s start, exit error) error {
	err := fmt.Errorf("%s failed: %w", t.name(), exit)
	if w := s.lastWrite; w.Code >= http.StatusBadRequest {
		return fmt.Errorf("%w; its last write, %s of %s, was answered %d %s", err, w.Verb, model.Qualified(w.Group, w.Resource), w.Code, http.StatusText(w.Code))
	}
	if s.requested && !s.answered {
		return errors.Join(err, t.unanswered())
	}
	return err
}

// unseen fails a start that showed nothing, which must not pass for one that did nothing wrong.
func (t *Trial) unseen(s start, end ending, awaitedLease bool) error {
	const hint = "it must find its cluster through $KUBECONFIG"
	switch {
	case !s.requested && end == outOfTime:
		return fmt.Errorf("%s made no request within --for %s; raise that if it was still compiling, or else %s", t.name(), t.For, hint)
	case !s.requested && end == interrupted:
		return fmt.Errorf("interrupted before %s had made a request", t.name())
	case !s.requested:
		return fmt.Errorf("%s ended and made no request; %s", t.name(), hint)
	case !s.answered:
		return t.unanswered()
	case awaitedLease && end != exited && len(s.leads) == 0:
		return fmt.Errorf("%s never won Lease %s; if it waits to lead, stop the copy that holds it, or turn leader election off", t.name(), leaseName(s.lease))
	}
	return nil
}

func (t *Trial) unanswered() error {
	if err := t.Tap.Err(); err != nil {
		return fmt.Errorf("cannot reach the cluster: %w", err)
	}
	return errors.New("the API server answered no request, or only with 401 Unauthorized; check the kubeconfig's credentials")
}
