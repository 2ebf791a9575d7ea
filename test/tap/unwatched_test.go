package tap

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"churn-exporter/test/fixture"
)

// These tests are about a command that writes an object which it does not watch, and which a neighbour writes too.

func applied(value string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"k":%q}}`, value)
}

func TestAReadShowsTheOtherPartyOfAFight(t *testing.T) {
	t.Parallel()
	_, direct := cluster.Use(t)
	path := fixture.ConfigMaps(direct.Namespace()) + "/a"
	r, config := hold(t, "--config", writeConfig(t, "thresholds: {minSpan: 0s}"))
	command := fixture.NewAPI(t, config).As("command")
	command.Apply(path, applied("own"))
	for range 6 {
		direct.As("neighbour").Patch(path, `{"data":{"k":"other"}}`)
		command.Get(path)
		command.Patch(path, `{"data":{"k":"own"}}`)
	}
	found := slices.DeleteFunc(r.wait(1).report().Findings, func(f finding) bool { return f.Pattern == "read-loop" })
	if len(found) != 1 || found[0].Pattern != "fight" || !slices.Equal(found[0].Controllers, []string{"client", "neighbour"}) {
		t.Errorf("%+v", found)
	}
}

func TestAnApplyThatUndoesAnUnseenWriteIsNotCalledWasted(t *testing.T) {
	t.Parallel()
	_, direct := cluster.Use(t)
	path := fixture.ConfigMaps(direct.Namespace()) + "/a"
	r, config := hold(t, "--strict")
	command := fixture.NewAPI(t, config).As("command")
	for range 5 {
		command.Apply(path+"?force=true", applied("own"))
		direct.As("neighbour").Patch(path, `{"data":{"k":"other"}}`)
	}
	contains(t, r.wait(2).stderr, "4 patches cannot be judged")
}

func TestAnApplyBesideAnUnseenWriteIsProvedDropped(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]int{"own": 1, "new": 0} {
		t.Run(value, func(t *testing.T) {
			t.Parallel()
			_, direct := cluster.Use(t)
			path := fixture.ConfigMaps(direct.Namespace()) + "/a"
			r, config := hold(t, "--strict")
			command := fixture.NewAPI(t, config).As("command")
			command.Apply(path, applied("own"))
			// managedFields tell the two applies apart only by whole seconds.
			time.Sleep(5 * time.Second)
			direct.As("neighbour").Patch(path, `{"data":{"other":"1"}}`)
			command.Apply(path, applied(value))
			fixture.Equal(t, "dropped", want, counted(r.wait(want).report().Wasted)["patch configmaps 200 dropped no-op/identical"])
		})
	}
}
