package file

import (
	"fmt"
	"slices"
)

// remark is something about the input that is said once, with how often it happened.
type remark string

const (
	noManagedFields remark = "Updates without managedFields: %d. Their writers are unknown; add --show-managed-fields to kubectl get."
	noTime          remark = "Updates that carry no time, not even in managedFields: %d. Loops among them may be missed."
	noEarlier       remark = "Updates not classified, as the version before them is not in the input: %d."
	olderVersion    remark = "Versions not compared, as a newer one came before them: %d. Give files oldest first."
	watchErrors     remark = "ERROR events: %d. The watch broke off, and writes may be missing."
	forgotten       remark = "Objects forgotten for lack of memory: %d. The next update of each is not classified."
	lostBodies      remark = "Audit events whose bodies were cut or replaced for their size, and skipped: %d. Those writes are counted, and not classified."
	lostMetadata    remark = "Responses without metadata, which Elastic Agent removes: %d. Only the rest of each is compared, so a change " +
		"of labels or annotations is not seen, and may be part of a write that is called wasted. Export the original events to see all."
	otherText          remark = "Lines or entries that hold no audit event, as from other log streams, and were skipped: %d."
	skippedAuditEvents remark = "Audit events skipped in all: %d."
	otherFiles         remark = "Files in directories or archives that hold no audit event, and were skipped: %d."
	unsaid             remark = "More warnings about single files: %d."
	skippedEvents      remark = "Records of Events left out: %d. Add --resources '*,events' to include them."
	skippedSecrets     remark = "Records of Secrets left out: %d. Add --resources '*,secrets' to include them, with their values hashed."
)

// notes collects what the reader should know.
type notes struct {
	said       []string
	aboutFiles int
	order      []remark
	counts     map[remark]int
}

func (n *notes) say(line string) { n.said = append(n.said, line) }

// sayOfFile says the first few, as there may be any number of files.
func (n *notes) sayOfFile(format string, args ...any) {
	const most = 10
	if n.aboutFiles++; n.aboutFiles > most {
		n.count(unsaid)
		return
	}
	n.say(fmt.Sprintf(format, args...))
}

func (n *notes) count(r remark) { n.add(r, 1) }

func (n *notes) add(r remark, times int) {
	if times == 0 {
		return
	}
	if n.counts == nil {
		n.counts = map[remark]int{}
	}
	if n.counts[r] += times; n.counts[r] == times {
		n.order = append(n.order, r)
	}
}

func (n *notes) lines() []string {
	lines := slices.Clone(n.said)
	for _, r := range n.order {
		lines = append(lines, fmt.Sprintf(string(r), n.counts[r]))
	}
	return lines
}
