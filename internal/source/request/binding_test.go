package request

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAfterBinding(t *testing.T) {
	const (
		pending       = `{"metadata":{"name":"p"},"spec":{"priority":0},"status":{"phase":"Pending"}}`
		unschedulable = `{"spec":{},"status":{"conditions":[{"type":"PodScheduled","status":"False"}],"nominatedNodeName":"n"}}`
		scheduled     = `{"type":"PodScheduled","status":"True","lastProbeTime":null,"lastTransitionTime":"t"}`
	)
	for _, c := range []struct{ why, before, after, want string }{
		{"a Pod that is still pending was not bound", pending, `{"spec":{},"status":{"phase":"Failed"}}`, pending},
		{"nor was one that had its node", `{"spec":{"nodeName":"n"}}`, `{"spec":{"nodeName":"n"},"status":{"conditions":[` + scheduled + `]}}`, `{"spec":{"nodeName":"n"}}`},
		{
			"the binding sets the node and one condition, and the kubelet the rest", pending,
			`{"spec":{"nodeName":"n"},"status":{"phase":"Running","conditions":[{"type":"Ready"},` + scheduled + `]}}`,
			`{"metadata":{"name":"p"},"spec":{"priority":0,"nodeName":"n"},"status":{"phase":"Pending","conditions":[` + scheduled + `]}}`,
		},
		{
			"it replaces what the scheduler had said", unschedulable,
			`{"spec":{"nodeName":"n"},"status":{"conditions":[` + scheduled + `]}}`,
			`{"spec":{"nodeName":"n"},"status":{"conditions":[` + scheduled + `]}}`,
		},
		{
			"a label with an owner is not the binding's", pending,
			`{"metadata":{"labels":{"zone":"a","own":"b"},"managedFields":[{"fieldsV1":{"f:own":{}}}]},"spec":{"nodeName":"n"}}`,
			`{"metadata":{"name":"p","labels":{"zone":"a"}},"spec":{"priority":0,"nodeName":"n"},"status":{"phase":"Pending"}}`,
		},
	} {
		var got, want any
		if err := json.Unmarshal([]byte(afterBinding(c.before, c.after)), &got); err != nil {
			t.Fatalf("%s: %v", c.why, err)
		}
		if err := json.Unmarshal([]byte(c.want), &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
}
