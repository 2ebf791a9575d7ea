package admission

import (
	"slices"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// successor is a stored write to an object that gets unchanged updates. What the proofs need of its JSON is read before the lock is taken.
type successor struct {
	*model.Update
	// mayBeRewrite is true unless it is known to have changed something. An unchanged
	// update is itself stored if etcd holds the object in an outdated encoding.
	mayBeRewrite bool
	// stamped holds the managers whose time in managedFields the write moved. An entry may lose fields to another writer, but only its own manager moves its time.
	stamped []string
}

func successorOf(u *model.Update) *successor {
	if u.OldUnknown {
		return &successor{Update: u, mayBeRewrite: true}
	}
	s := &successor{Update: u, mayBeRewrite: digest(u.JSON).whole == digest(u.OldJSON).whole}
	before := stamps(u.OldJSON)
	for _, entry := range stamps(u.JSON) {
		if !slices.Contains(before, entry) {
			s.stamped = append(s.stamped, entry.manager)
		}
	}
	return s
}

type stamp struct{ manager, time string }

func stamps(object string) (all []stamp) {
	for entry := range rawjson.Find(object, "metadata", "managedFields").Items() {
		all = append(all, stamp{entry.Get("manager").Text(), entry.Get("time").Text()})
	}
	return all
}

// madeBy reports whether the write is known to be the requester's own.
func (s *successor) madeBy(by model.Requester) bool {
	if s.By != nil {
		return *s.By == by
	}
	return slices.Contains(s.stamped, by.Controller)
}
