package request

import (
	"strconv"
	"strings"

	"churn-exporter/internal/lib/rawjson"
)

// afterBinding returns a Pod as its binding left it, given the versions before and after. The server answers a
// binding with a Status, so that version is in no response. Without it, the kubelet's first write could not be
// classified, or would be blamed for what the scheduler did.
//
// Only a binding can give a Pod its node. If none lies between the versions, the result is oldJSON.
func afterBinding(oldJSON, newJSON string) string {
	if rawjson.Find(oldJSON, "spec", "nodeName").Exists() {
		return oldJSON
	}
	node := rawjson.Find(newJSON, "spec", "nodeName")
	if !node.Exists() {
		return oldJSON
	}
	before := rawjson.Fragment(oldJSON)
	after := rawjson.Fragment(newJSON)
	pod := withValue(before, node, "spec", "nodeName")
	pod = withValue(pod, conditionsAfterBinding(before, after), "status", "conditions")
	if !after.Get("status", "nominatedNodeName").Exists() {
		pod = withValue(pod, "", "status", "nominatedNodeName")
	}

	// The Pod also takes the binding's labels and annotations, such as its node's zone. Unlike any other write, that leaves no owner.
	managedFields := after.Get("metadata", "managedFields")
	for _, field := range []string{"labels", "annotations"} {
		for key, value := range after.Get("metadata", field).Members() {
			if managedFields.Exists() && !strings.Contains(string(managedFields), strconv.Quote("f:"+key)) {
				pod = withValue(pod, value, "metadata", field, key)
			}
		}
	}
	return string(pod)
}

// conditionsAfterBinding returns the earlier conditions, with PodScheduled as the API server sets it.
func conditionsAfterBinding(before, after rawjson.Fragment) rawjson.Fragment {
	const scheduled = "PodScheduled"
	var conditions []string
	for condition := range before.Get("status", "conditions").Items() {
		if condition.Get("type").Text() != scheduled {
			conditions = append(conditions, string(condition))
		}
	}
	for condition := range after.Get("status", "conditions").Items() {
		if condition.Get("type").Text() == scheduled {
			set := rawjson.Fragment(`{"lastProbeTime":null,"status":"True","type":"PodScheduled"}`)
			conditions = append(conditions, string(withValue(set, condition.Get("lastTransitionTime"), "lastTransitionTime")))
		}
	}
	if len(conditions) == 0 {
		return ""
	}
	return rawjson.Fragment("[" + strings.Join(conditions, ",") + "]")
}

// withValue returns an object with the value at a path replaced, added or, if it is empty, removed. Names must be ASCII.
func withValue(object, value rawjson.Fragment, path ...string) rawjson.Fragment {
	if len(path) == 0 {
		return value
	}
	var members []string
	for name, member := range object.Members() {
		if name != path[0] {
			members = append(members, strconv.Quote(name)+":"+string(member))
		}
	}
	if member := withValue(object.Get(path[0]), value, path[1:]...); member.Exists() {
		members = append(members, strconv.Quote(path[0])+":"+string(member))
	}
	if len(members) == 0 {
		return ""
	}
	return rawjson.Fragment("{" + strings.Join(members, ",") + "}")
}
