package request

import (
	"churn-exporter/internal/model"
)

// Saw takes a version that a read or a watch has shown, for the requests that are added after it.
// It is false for one that is no news.
func (s *Sequencer) Saw(e model.Event) bool {
	before := s.judge.objects.Get(e.Object)
	if before == nil || before.UID != e.UID {
		s.judge.objects.Put(e)
		return true
	}
	isSame := before.ResourceVersion == e.ResourceVersion
	isNew := !isSame && !model.IsOlder(e.ResourceVersion, before.ResourceVersion)
	if isNew || isSame && !before.HasBody() {
		s.judge.objects.Put(e)
	}
	return isNew
}

// Latest returns the last version seen of an object, or two empty strings if that was under another uid.
func (s *Sequencer) Latest(o model.Object) (resourceVersion, json string) {
	if v := s.judge.objects.Get(o); v != nil && v.UID == o.UID {
		return v.ResourceVersion, v.JSON()
	}
	return "", ""
}

// Forget drops an object that a watch has shown to be deleted.
func (s *Sequencer) Forget(o model.Object) {
	if v := s.judge.objects.Get(o); v != nil && v.UID == o.UID {
		s.judge.objects.Remove(o)
	}
}
