package replay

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
	noBodies        remark = "Successful updates logged without a response body: %d. At that level stored writes cannot be classified, and a dropped " +
		"one shows only as a repeated PUT of one resourceVersion or by the churn-exporter/no-op annotation. Log at RequestResponse to see all."
	skippedEvents  remark = "Records of Events left out: %d. Add --resources '*,events' to include them."
	skippedSecrets remark = "Records of Secrets left out: %d. Add --resources '*,secrets' to include them, with their values hashed."
)

// notes collects what the reader should know. It grows with the number of files, and no further.
type notes struct {
	said   []string
	order  []remark
	counts map[remark]int
}

func (n *notes) say(line string) { n.said = append(n.said, line) }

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
