package ui

import (
	"testing"

	"churn-exporter/test/fixture"
)

func TestAnInferredWriterIsMarked(t *testing.T) {
	b := newBrowser(t)
	s := newScene(t)
	s.shuffleEnv()
	// The twin: a new value moves its writer's entry.
	path := s.api.ConfigMap(s.namespace, "settings")
	s.loopUntilFound("configmaps", func(round int) { s.api.As("flipper").Patch(path, `{"data":{"n":"%d"}}`, 1+round%2) })

	b.open(s.UIURL + "/?resource=deployments")
	b.await(".findings .meta", "writer inferred")
	b.follow(".findings .sentence")
	b.await("#caveat", "inferred, not known", "shuffler")
	b.await("#markdown", "inferred, not known")
	b.open(s.UIURL + "/writes?resource=deployments")
	b.await(".writes summary", "shuffler (inferred)")

	b.open(s.UIURL + "/?resource=configmaps")
	b.follow(".findings .sentence")
	b.await("h1", "flipper")
	fixture.Equal(t, "caveats about a known writer", []string{}, b.texts("#caveat"))
}

func TestAnOverwriteNamesItsField(t *testing.T) {
	b := newBrowser(t)
	s := newScene(t)
	path := s.deployment("creator", "web")
	s.api.As("annotator").Patch(path, `{"metadata":{"annotations":{"theirs":"1"}}}`)
	// The replicas decide the write's class, and were not what it overwrote.
	s.api.As("script").Patch(path, `{"metadata":{"annotations":{"theirs":"2"}},"spec":{"replicas":5}}`)

	b.open(s.UIURL + "/overwrites")
	b.await(".writes summary", "script", "overwrote annotator")
	fixture.Equal(t, "the row's field", []string{"metadata.annotations.theirs"}, b.texts(".writes summary code"))
	fixture.Equal(t, "the order of its diffs", []string{"metadata.annotations.theirs", "spec.replicas"}, b.texts(".diff figcaption code"))
	b.open(s.UIURL + "/writes?controller=script")
	fixture.Equal(t, "the deciding field", []string{"spec.replicas"}, b.texts(".writes summary code"))
}
