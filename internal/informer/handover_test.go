package informer

import (
	"strconv"
	"testing"
	"time"
)

func TestHandoversAreBounded(t *testing.T) {
	now := time.Now()
	leave := func(objects int) *handover {
		return &handover{versions: map[string]map[string]string{"": {"a": "1"}}, objects: objects, stopped: now}
	}
	d := handovers{}
	d.add("fits", leave(maxHandoverObjects))
	d.add("too many", leave(1))
	if versions := d.take("too many").versions[""]; versions == nil || len(versions) > 0 {
		t.Errorf("past the bound, the versions are %#v, want an empty map, against which every object is a gap", versions)
	}
	for i := range 2 * maxHandovers {
		d.add(strconv.Itoa(i), leave(0))
	}
	if len(d) != maxHandovers || len(d["fits"].versions[""]) != 1 {
		t.Errorf("%d handovers are held, and the first is %+v", len(d), d["fits"])
	}
	d.expire(now.Add(handoverTTL + time.Second))
	if len(d) > 0 {
		t.Errorf("%d handovers have not expired", len(d))
	}
}
