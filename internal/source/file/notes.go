package file

import (
	"fmt"
	"slices"
)

// countedNote is something about the input that is said once, with how often it happened.
type countedNote string

const (
	noManagedFields countedNote = "Updates without managedFields: %d. Their writers are unknown; add --show-managed-fields to kubectl get."
	untimedUpdates  countedNote = "Updates whose time is unknown: %d. They are judged by how often they repeat, and their rates and periods are unknown."
	unreadableTimes countedNote = `Watch events whose time is not RFC 3339, such as "2026-03-01T10:00:00Z": %d. That time was ignored.`
	ignoredTimes    countedNote = "Writes whose time is out of order with those around them: %d. They were dated by the write before."
	noEarlier       countedNote = "Updates not classified, as the version before them is not in the input: %d."
	olderVersion    countedNote = "Versions not compared, as a newer one came before them: %d. Give the input oldest first."
	watchErrors     countedNote = "ERROR events: %d. The watch broke off, and writes may be missing."
	evictedObjects  countedNote = "Objects evicted for lack of memory: %d. The next update of each is not classified."
	lostBodies      countedNote = "Audit events whose bodies were cut or replaced for their size, and skipped: %d. Those writes are counted, and not classified."
	lostMetadata    countedNote = "Responses without metadata, which Elastic Agent removes: %d. Only the rest of each is compared, so a change " +
		"of labels or annotations is not seen, and may be part of a write that is called wasted. Export the original events to see all."
	otherText          countedNote = "Lines or entries that hold no audit event, as from other log streams, and were skipped: %d."
	skippedAuditEvents countedNote = "Audit events skipped in all: %d."
	strayAuditEvents   countedNote = "Audit events that lie more than a day from the rest of the log, as a wrong clock leaves them, and were left out: %d."
	otherFiles         countedNote = "Files in directories or archives that hold no audit event, and were skipped: %d."
	moreFileNotes      countedNote = "More warnings about single files: %d."
	skippedEvents      countedNote = "Records of Events left out: %d. Add --resources '*,events' to include them."
	skippedSecrets     countedNote = "Records of Secrets left out: %d. Add --resources '*,secrets' to include them, with their values hashed."
)

// maxFileNotes bounds the notes about single files, of which there may be any number.
const maxFileNotes = 10

// notes collects what the reader should know about the input.
type notes struct {
	said      []string
	fileNotes int
	// order holds the counted notes in the order of their first occurrence.
	order  []countedNote
	counts map[countedNote]int
}

func (n *notes) say(line string) { n.said = append(n.said, line) }

func (n *notes) sayOfFile(format string, args ...any) {
	n.fileNotes++
	if n.fileNotes > maxFileNotes {
		n.count(moreFileNotes)
		return
	}
	n.say(fmt.Sprintf(format, args...))
}

func (n *notes) count(note countedNote) { n.add(note, 1) }

func (n *notes) add(note countedNote, times int) {
	if times == 0 {
		return
	}
	if n.counts == nil {
		n.counts = map[countedNote]int{}
	}
	if n.counts[note] == 0 {
		n.order = append(n.order, note)
	}
	n.counts[note] += times
}

func (n *notes) lines() []string {
	lines := slices.Clone(n.said)
	for _, note := range n.order {
		lines = append(lines, fmt.Sprintf(string(note), n.counts[note]))
	}
	return lines
}
