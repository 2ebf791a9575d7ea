// Package run runs a command behind the tap, and restarts it to see whether it writes again.
//
// A Trial starts and stops the command. An Activity takes what the tap sees of it. The rules that
// say when a start is over, and whether it proves anything, are in start.go and obstacles.go.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"churn-exporter/internal/detect/workqueue"
	"churn-exporter/internal/model"
)

// Plan is what the flags of `run` ask for.
type Plan struct {
	// For limits each start from its first request on, and also the wait for that request.
	For      time.Duration
	Restarts int
	Settle   time.Duration
	// Ready is a shell command that succeeds once the command under test is ready, or is empty.
	Ready string
	// Strict also fails on Normal Events after a restart, and on any wasted write but a heartbeat.
	Strict bool
}

// Tap is what a trial needs of the tap.
type Tap interface {
	Busy() bool
	Sync()
	Err() error
}

// Trial is one run of a command, with its restarts.
type Trial struct {
	Plan
	Command *Command
	// ReadyCommand runs Plan.Ready. It is nil without one.
	ReadyCommand *Command
	Tap          Tap
	Activity     *Activity
	// Queues returns the state of the command's workqueues. It is nil without their metrics.
	Queues func() workqueue.Status
	// WriteLoops returns the findings about the command's writes so far.
	WriteLoops func() []model.Finding
	// Say tells the user how the trial is going.
	Say func(string)
}

// Result is what a trial adds to the report.
type Result struct {
	// Restarted counts the restarts that took place.
	Restarted int
	// LoopsBeforeRestart holds the findings about writes that the first start raised by itself.
	LoopsBeforeRestart []model.Finding
	// Unsettled holds the last writes of a start that did not settle.
	Unsettled []model.RequestCount
	// Doubt says why the command may only have lacked the chance to do wrong. It keeps the run from passing.
	Doubt error
	Notes []string
}

// Run returns once the command and all that it started have ended. Its error says why nothing can be concluded.
func (t *Trial) Run(ctx context.Context) (Result, error) {
	var result Result
	for {
		end, err := t.runOnce(ctx, &result)
		isDone := end == stillWriting || end == interrupted || end == blocked || result.Restarted == t.Restarts
		if err != nil || isDone {
			return result, err
		}
		if result.Restarted == 0 {
			result.LoopsBeforeRestart = t.WriteLoops()
		}
		result.Restarted++
		t.Say(fmt.Sprintf("Restart %d of %d.", result.Restarted, t.Restarts))
	}
}

// runOnce starts the command, stops it when that start is over, and adds to the result.
func (t *Trial) runOnce(ctx context.Context, result *Result) (ending, error) {
	t.Activity.beginStart(time.Now(), t.Queues != nil)
	process, err := t.Command.Start()
	if err != nil {
		return exited, err
	}
	end := t.await(ctx, process)
	endTime := time.Now()
	if end == exited && process.HasSurvivors() && result.Restarted == 0 {
		result.Notes = append(result.Notes, "The command ended and left processes running, which were stopped. Only what runs in the foreground is tested.")
	}
	wasTapBusy := t.Tap.Busy()
	// The command releases its Lease as it stops, so this is asked first.
	s := t.Activity.currentStart()
	leaseErr := s.election.neverWon(endTime)
	process.Stop()
	t.Tap.Sync()
	s = t.Activity.currentStart()

	if end == exited && process.Err() != nil {
		err := t.explainFailure(s, process.Err())
		if t.Restarts == 0 || !isRefusedAsDone(s.lastWrite) {
			return end, err
		}
		result.Doubt = err
	}
	if err := t.explainSilence(s, end); err != nil {
		return end, err
	}
	if leaseErr != nil && end != exited {
		return end, leaseErr
	}
	doubt := s.doubt(end, endTime)
	if s.firstWrite.IsZero() && s.obstacles.errAt(endTime) != nil {
		// Any finding would be about the retries of a command that never got to work.
		return end, doubt
	}
	result.Doubt = cmp.Or(result.Doubt, doubt)

	switch {
	case end == interrupted && t.Restarts > 0:
		return end, errors.New("interrupted before the last restart had settled")
	case end == interrupted:
		result.Notes = append(result.Notes, fmt.Sprintf("Interrupted after %s.", endTime.Sub(s.launched).Round(time.Second)))
	case end == stillWriting:
		result.Unsettled = t.Activity.recentWrites()
		result.Notes = append(result.Notes, fmt.Sprintf("The command never went %s without a write, so it was not restarted again.", t.Settle))
	case end == outOfTime && t.Restarts > 0:
		why := cmp.Or(doubt, s.notReady(wasTapBusy), errors.New("it was still starting"))
		return end, fmt.Errorf("%s had not settled after --for %s: %w", t.name(), t.For, why)
	}
	return end, nil
}

func (t *Trial) name() string { return t.Command.Args[0] }

// isRefusedAsDone reports whether a write was refused because it had been done already. kubectl fails on those.
func isRefusedAsDone(write model.Request) bool {
	isAlreadyDeleted := write.Code == http.StatusNotFound && write.Verb == "delete"
	return write.Code == http.StatusConflict || isAlreadyDeleted
}

// await returns once the current start is over.
func (t *Trial) await(ctx context.Context, process *Process) ending {
	var readyCheck sync.WaitGroup
	defer readyCheck.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if t.ReadyCommand != nil {
		readyCheck.Go(func() { t.awaitReady(ctx) })
	}

	poll := time.NewTicker(100 * time.Millisecond)
	defer poll.Stop()
	hasNamedLease := false
	for {
		select {
		case <-process.Exited():
			return exited
		case <-ctx.Done():
			return interrupted
		case <-poll.C:
		}
		if t.Queues != nil {
			t.Activity.update(func(s *start) { s.observeQueues(t.Queues()) })
		}
		s := t.Activity.currentStart()
		now := time.Now()
		if !hasNamedLease && s.election.isWaiting(now) && now.Sub(s.began) > time.Second {
			hasNamedLease = true
			t.Say(fmt.Sprintf("The command is waiting for Lease %s.", leaseName(s.election.heldLease)))
		}
		end := s.ending(now, t.Tap.Busy())
		if end == settled {
			// The tap reports a request a moment after its response, so the last one may be missing.
			t.Tap.Sync()
			end = t.Activity.currentStart().ending(now, t.Tap.Busy())
		}
		if end != running {
			return end
		}
		if s.hasWrittenForLong() && len(t.WriteLoops()) > 0 {
			return stillWriting
		}
	}
}

// awaitReady runs the --ready command every second from the first request on, until it succeeds or ctx ends.
func (t *Trial) awaitReady(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		if !t.Activity.currentStart().hasRequested() {
			continue
		}
		if t.ReadyCommand.Succeeds(ctx) {
			t.Activity.update(func(s *start) { s.markReady(time.Now()) })
			return
		}
	}
}

const kubeconfigHint = "it must find its cluster through $KUBECONFIG, or else be given " + kubeconfigPlaceholder + " as an argument, as in --kubeconfig=" + kubeconfigPlaceholder

// explainFailure adds what the tap knows to the command's exit status.
func (t *Trial) explainFailure(s *start, exit error) error {
	err := fmt.Errorf("%s failed: %w", t.name(), exit)
	write := s.lastWrite
	switch {
	case !s.hasRequested():
		return fmt.Errorf("%w, before its first request; %s", err, kubeconfigHint)
	case write.Code >= http.StatusBadRequest:
		resource := model.Qualified(write.Group, write.Resource)
		return fmt.Errorf("%w; its last write, %s of %s, %s", err, write.Verb, resource, describeCode(write.Code))
	case !s.isAnswered:
		return errors.Join(err, t.explainNoAnswer())
	}
	return errors.Join(err, s.obstacles.errAt(time.Now()))
}

// explainSilence returns an error for a start that never reached the API server. It must not pass for one that did nothing wrong.
func (t *Trial) explainSilence(s *start, end ending) error {
	switch {
	case s.isAnswered:
		return nil
	case s.hasRequested():
		return t.explainNoAnswer()
	case end == outOfTime:
		return fmt.Errorf("%s made no request within --for %s; raise that if it was still compiling, or else %s", t.name(), t.For, kubeconfigHint)
	case end == interrupted:
		return fmt.Errorf("interrupted before %s had made a request", t.name())
	}
	return fmt.Errorf("%s ended and made no request; %s", t.name(), kubeconfigHint)
}

func (t *Trial) explainNoAnswer() error {
	if err := t.Tap.Err(); err != nil {
		return fmt.Errorf("cannot reach the cluster: %w", err)
	}
	return errors.New("the API server answered no request, or only with 401 Unauthorized; check the kubeconfig's credentials")
}
