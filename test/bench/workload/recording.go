package workload

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"

	"churn-exporter/test/controlplane"
)

// Recording holds what a real API server stored for one Pod of each template,
// defaults and managedFields included. It yields any number of Pods by swapping
// in other identities.
type Recording struct {
	// versions is indexed by template, then by the number of updates made.
	versions [][]podPattern
}

// podPattern is a stored Pod with holes for its identity: text[0], hole[0], text[1], and so on.
type podPattern struct {
	text  []string
	holes []int
}

// Record creates one Pod of each template on cp, and updates each rounds times.
func Record(ctx context.Context, cp *controlplane.ControlPlane, templates, rounds int) (*Recording, error) {
	r := &Recording{versions: make([][]podPattern, templates)}
	w, err := populate(ctx, cp, Shape{Pods: templates, Templates: templates}, func(pod int, stored []byte) {
		metadata := gjson.GetBytes(stored, "metadata")
		fill := identityValues(pod, metadata.Get("uid").Str, metadata.Get("resourceVersion").Str)
		r.versions[pod] = append(r.versions[pod], cut(string(stored), fill))
	})
	if err != nil {
		return nil, err
	}
	_, err = w.Update(ctx, templates*rounds, rate.Inf)
	return r, err
}

func identityValues(pod int, uid, resourceVersion string) []string {
	return append(identityOf(pod).parts(), uid, `"resourceVersion":"`+resourceVersion+`"`)
}

func cut(stored string, fill []string) podPattern {
	quoted := make([]string, len(fill))
	for i, part := range fill {
		quoted[i] = regexp.QuoteMeta(part)
	}
	pattern := regexp.MustCompile(strings.Join(quoted, "|"))
	s := podPattern{text: pattern.Split(stored, -1)}
	for _, part := range pattern.FindAllString(stored, -1) {
		s.holes = append(s.holes, slices.Index(fill, part))
	}
	return s
}

// Shape is a population of this many Pods from the recorded templates.
func (r *Recording) Shape(pods int) Shape { return Shape{Pods: pods, Templates: len(r.versions)} }

// AppendPod appends a Pod's JSON as it stands after some updates of its own, at
// most as many as the rounds that were recorded.
func (r *Recording) AppendPod(to []byte, pod, updates, resourceVersion int) []byte {
	s := r.versions[pod%len(r.versions)][updates]
	fill := identityValues(pod, uid("uid", pod), strconv.Itoa(resourceVersion))
	for i, hole := range s.holes {
		to = append(append(to, s.text[i]...), fill[hole]...)
	}
	return append(to, s.text[len(s.holes)]...)
}
