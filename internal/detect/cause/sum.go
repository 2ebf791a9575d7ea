package cause

import (
	"slices"

	"churn-exporter/internal/model"
)

var drives = [...]model.Drive{model.UnknownDrive, model.Timer, model.Self, model.OtherParty}

// Sum adds up the rhythms of several objects.
type Sum struct {
	PerSecond float64
	byDrive   [len(drives)]float64
	periods   []float64
}

// Add counts one object.
func (s *Sum) Add(r Rhythm) {
	if s.PerSecond += r.PerSecond; r.Settled {
		s.byDrive[slices.Index(drives[:], r.Drive)] += r.PerSecond
	}
	if r.Drive == model.Timer {
		s.periods = append(s.periods, r.Period.Seconds())
	}
}

// Drive is the one behind most writes. For a timer, it comes with the median period.
func (s *Sum) Drive() (drive model.Drive, periodSeconds float64) {
	drive = drives[slices.Index(s.byDrive[:], slices.Max(s.byDrive[:]))]
	if drive != model.Timer {
		return drive, 0
	}
	slices.Sort(s.periods)
	return drive, model.Round(s.periods[len(s.periods)/2])
}
