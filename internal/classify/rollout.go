package classify

import (
	"strconv"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// replacesPods reports whether a new pod template makes running pods restart.
func replacesPods(object model.Object, before, after rawjson.Value) bool {
	switch object.Kind {
	case "ReplicaSet", "ReplicationController", "Job":
		// These apply their template only to future pods.
		return false
	}
	spec := after.Get("spec")
	return spec.Get("template").Get("spec").Get("containers").Exists() &&
		!isScaledToZero(before.Get("spec")) && !isScaledToZero(spec) && !holdsBackPods(spec)
}

func isScaledToZero(spec rawjson.Value) bool { return spec.Get("replicas").Raw() == "0" }

// holdsBackPods is true for a workload that waits for a person before it replaces any pod.
func holdsBackPods(spec rawjson.Value) bool {
	strategy := spec.Get("updateStrategy")
	if spec.Get("paused").Raw() == "true" || strategy.Get("type").Text() == "OnDelete" {
		return true
	}
	partition := strategy.Get("rollingUpdate").Get("partition")
	if !partition.Exists() {
		return false
	}
	// A StatefulSet leaves alone the pods below its partition.
	kept, _ := strconv.Atoi(partition.Raw())
	replicas, err := strconv.Atoi(spec.Get("replicas").Raw())
	return err == nil && kept >= replicas
}
