package advice

import (
	"regexp"
	"slices"
	"strings"

	"churn-exporter/internal/model"
)

// mergedLists are the lists of Kubernetes' own kinds that a strategic merge patch changes item by item.
// Each goes by its parent's name and its own: a Pod's imagePullSecrets are merged, and a ServiceAccount's are not.
var mergedLists = []string{
	"metadata.finalizers", "metadata.ownerReferences",
	"spec.containers", "spec.initContainers", "spec.volumes", "spec.imagePullSecrets", "spec.hostAliases",
	"spec.topologySpreadConstraints", "spec.schedulingGates", "spec.resourceClaims",
	"containers.env", "containers.ports", "containers.volumeMounts", "containers.volumeDevices",
	"initContainers.env", "initContainers.ports", "initContainers.volumeMounts", "initContainers.volumeDevices",
	"spec.ports", ".secrets", ".webhooks", "webhooks.matchConditions",
}

// jqSelection matches a step into the items of a list, and the test that picks one, with any strings in it.
var jqSelection = regexp.MustCompile(`\[\]\? \| select\((?:"(?:[^"\\]|\\.)*"|[^"|])*\)(?: \| )?`)

// argoMergesLists reports whether Argo CD can keep one item of each list that a jq expression leads into.
//
// With RespectIgnoreDifferences, a sync patches what is ignored from the live object into the manifest
// (normalizeTargetResources in its controller/sync.go). Only a list with a merge key is patched item by item.
// Any other list is replaced by the live one, and so is every list of a custom resource.
func argoMergesLists(group, jq string) bool {
	if model.IsCustomGroup(group) {
		return false
	}
	pieces := jqSelection.Split(jq, -1)
	path := ""
	for _, piece := range pieces[:len(pieces)-1] {
		path += piece
		names := strings.Split(path, ".")
		parentAndName := strings.Join(names[max(0, len(names)-2):], ".")
		if !slices.Contains(mergedLists, parentAndName) {
			return false
		}
	}
	return true
}
