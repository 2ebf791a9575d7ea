package report

import (
	"fmt"
	"strings"
	"time"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
)

// Harm says in a few words what a finding damages.
func Harm(h model.Harm) string {
	switch h {
	case model.PodsRestart:
		return "pods restart"
	case model.ConfigurationUndone:
		return "configuration is undone"
	case model.StorageFills:
		return "storage fills"
	default:
		return "needless load"
	}
}

// Trigger says what sets off each pass of a loop. It is empty if that is not known.
func Trigger(d model.Drive, periodSeconds float64) string {
	switch d {
	case model.Timer:
		return fmt.Sprintf("runs every %s", time.Duration(periodSeconds*float64(time.Second)).Round(time.Second))
	case model.Self:
		return "triggers itself"
	case model.OtherParty:
		return "triggered by another controller"
	default:
		return ""
	}
}

// severity gives a finding's severity with its harm and trigger.
func severity(f *model.Finding) string {
	return fmt.Sprintf("%s (%s)", f.Severity, joinPresent("; ", Harm(f.Harm), Trigger(f.Drive, f.PeriodSeconds)))
}

// PerMinute is a finding's headline rate. For a wake storm that is the wakes, as the writes that cause them may be few.
func PerMinute(f *model.Finding) float64 {
	if f.Storm != nil {
		return f.Storm.WakesPerMinute
	}
	return f.WritesPerMinute
}

// HasRate is false for a finding in input without times, whose writes all have one placeholder for a time.
func HasRate(f *model.Finding) bool { return !f.FirstSeen.Equal(f.LastSeen) }

// Unit names what PerMinute counts.
func Unit(f *model.Finding) string {
	switch {
	case f.Storm != nil:
		return "wakes"
	case f.Pattern == model.ReadLoop:
		return "reads"
	}
	return "writes"
}

// writerLine names who writes. In a wake storm, that is not the controller that the finding is about.
func writerLine(f *model.Finding) string {
	if f.Storm == nil {
		return Writers(f)
	}
	return fmt.Sprintf("%s, at %s writes/min", f.Storm.Writer, Rate(f.WritesPerMinute))
}

// rateAndPeriod says how fast a finding ran, on how many objects, and when.
func rateAndPeriod(f *model.Finding) string {
	if !HasRate(f) {
		return "Unknown, on " + Count(f.Objects, "object")
	}
	text := Rate(PerMinute(f)) + " " + Unit(f) + "/min"
	if f.Remaining != nil {
		text = "Up to " + text
	}
	// A LIST names no object.
	if f.Pattern != model.ReadLoop {
		text += " on " + Count(f.Objects, "object")
	}
	text += fmt.Sprintf(", for %s from %s", f.LastSeen.Sub(f.FirstSeen).Round(time.Second), f.FirstSeen.UTC().Format(time.RFC3339))
	if len(f.Episodes) > 0 {
		text += fmt.Sprintf(", in %d episodes", len(f.Episodes))
	}
	return text
}

// Remaining says what is left of a finding that has partly stopped, and is empty for any other.
func Remaining(f *model.Finding) string {
	r := f.Remaining
	if r == nil {
		return ""
	}
	return fmt.Sprintf("Part of it has stopped. At its end it made %s %s/min on %s%s.",
		Rate(r.WritesPerMinute), Unit(f), Count(r.Objects, "object"), labelled(", to ", strings.Join(r.Paths, ", ")))
}

// Cost says what a finding costs. It is empty for one that is not made of writes.
func Cost(c model.Cost) string {
	if c == (model.Cost{}) {
		return ""
	}
	parts := []string{words.Size(int(c.BytesPerHour)) + " stored"}
	if c.FollowOnPerHour > 0 {
		parts = append(parts, Rate(c.FollowOnPerHour)+" writes by other controllers")
	}
	if c.RolloutsPerHour > 0 {
		parts = append(parts, Rate(c.RolloutsPerHour)+" rollouts")
	}
	text := "Per hour: " + strings.Join(parts, ", ") + ". It accounts for " + Rate(100*c.Share) + "% of all writes."
	if c.FollowOnPerWrite > 0 {
		text += " Each of its writes sets off " + Rate(c.FollowOnPerWrite) + " by others."
	}
	return text
}

// Responses returns the writes that others made in response to a finding. Untraced ones, such as Pod bindings, come last.
func Responses(f *model.Finding) []model.FollowOn {
	var named, untraced []model.FollowOn
	for _, on := range f.FollowOn {
		if on.Controller == model.Unknown {
			untraced = append(untraced, on)
		} else {
			named = append(named, on)
		}
	}
	return append(named, untraced...)
}

func followOn(f *model.Finding) string {
	parts := make([]string, len(f.FollowOn))
	for i, on := range Responses(f) {
		parts[i] = fmt.Sprintf("%s by %s to %s", Count(on.Writes, "write"), on.Controller, model.Qualified(on.Group, on.Resource))
	}
	return strings.Join(parts, "; ")
}

// restorer clears the party of a fight that is not to blame, if there is one.
func restorer(f *model.Finding) string {
	if f.Restorer == "" {
		return ""
	}
	return f.Restorer + " only puts the value back."
}

// status is empty for a finding that is seen to go on.
func status(f *model.Finding) string {
	switch {
	case f.Unobserved:
		return fmt.Sprintf("unobserved: %s could not be watched from %s, so it may still go on",
			model.Qualified(f.Group, f.Resource), f.UnobservedSince.UTC().Format(time.RFC3339))
	case !f.Open:
		return "cleared: it was quiet after " + f.LastSeen.UTC().Format(time.RFC3339)
	default:
		return ""
	}
}

func owner(o *model.Owner) string {
	if o == nil {
		return ""
	}
	return o.Kind + " " + o.Name
}
