package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"churn-exporter/internal/model"
)

// formatVersion is the "version" of a JSON report. Users keep reports as baselines, so raise it when a key
// that Saved reads is renamed or changes its meaning, and keep reading the older ones. A new key needs no new version.
const formatVersion = 1

// maxSavedBytes is far more than a report takes without --writes.
const maxSavedBytes = 64 << 20

// Saved is what is read back from a JSON report.
type Saved struct {
	// Version is 0 for a report from before there were versions.
	Version  int            `json:"version"`
	Findings []SavedFinding `json:"findings"`
	Hotspots []SavedHotspot `json:"hotspots"`

	AfterRestart []model.RequestCount `json:"afterRestart"`
	Unsettled    []model.RequestCount `json:"unsettled"`
	Wasted       []model.RequestCount `json:"wasted"`
}

// SavedFinding is what identifies a finding from one run to the next, and its rate.
type SavedFinding struct {
	Pattern         model.Pattern `json:"pattern"`
	Group           string        `json:"group"`
	Resource        string        `json:"resource"`
	Controllers     []string      `json:"controllers"`
	WritesPerMinute float64       `json:"writesPerMinute"`
}

// SavedHotspot is what is compared of a hotspot. The rest of one may change its form from version to version.
type SavedHotspot struct {
	Controller    string         `json:"controller"`
	Identity      model.Identity `json:"identity"`
	Group         string         `json:"group"`
	Resource      string         `json:"resource"`
	ClientVersion string         `json:"clientVersion"`

	WritesPerMinute         float64 `json:"writesPerMinute"`
	CreatedPerMinute        float64 `json:"createdPerMinute"`
	DeletedPerMinute        float64 `json:"deletedPerMinute"`
	RefusedPerMinute        float64 `json:"refusedPerMinute"`
	ReadsPerMinute          float64 `json:"readsPerMinute"`
	BytesPerMinute          float64 `json:"bytesPerMinute"`
	RequestSecondsPerMinute float64 `json:"requestSecondsPerMinute"`
}

// LoadSaved reads a report that was saved from --output json, by this program or an older one.
func LoadSaved(path string) (*Saved, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// PowerShell saves a program's output as UTF-16.
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxSavedBytes+1))
	if err != nil {
		return nil, err
	}
	saved, err := parseSaved(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return saved, nil
}

// parseSaved returns errors that continue the file's name.
func parseSaved(text []byte) (*Saved, error) {
	const notAReport = "is not a report from churn-exporter's --output json"
	if len(text) > maxSavedBytes {
		return nil, fmt.Errorf("is larger than %d MiB; save the report without --writes", maxSavedBytes>>20)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("is empty; a shell empties the file that the output is sent to, so save the new report under another name")
	}
	// The version is read first, because the rest of a newer report may not parse.
	var header struct {
		Version  int             `json:"version"`
		Findings json.RawMessage `json:"findings"`
		Hotspots json.RawMessage `json:"hotspots"`
	}
	err := json.Unmarshal(text, &header)
	if _, isSyntaxError := errors.AsType[*json.SyntaxError](err); isSyntaxError {
		return nil, fmt.Errorf("%s: %w", notAReport, err)
	}
	hasReportKeys := header.Findings != nil && header.Hotspots != nil
	switch {
	case err == nil && header.Version > formatVersion:
		return nil, fmt.Errorf("has version %d, and this churn-exporter reads reports up to version %d; upgrade it, or save the report again", header.Version, formatVersion)
	case err != nil || header.Version < 0 || !hasReportKeys:
		return nil, errors.New(notAReport)
	}
	var saved Saved
	if err := json.Unmarshal(text, &saved); err != nil {
		return nil, fmt.Errorf("%s: %w", notAReport, err)
	}
	return &saved, nil
}
