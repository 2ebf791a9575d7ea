package workload

import (
	"bytes"
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"churn-exporter/test/controlplane"
)

// The benchmarks' figures mean little if replayed Pods are small, or so alike
// that they flatter the compression.
func TestReplayedPodsAreRealisticAndDistinct(t *testing.T) {
	const templates, pods, rounds = 50, 500, 2
	recording, err := Record(t.Context(), controlplane.New(t, controlplane.Options{}), templates, rounds)
	controlplane.Require(t, err)

	size := 0
	seen := map[string]bool{}
	for i := range pods {
		data := recording.AppendPod(nil, i, 0, 77)
		size += len(data)
		var pod corev1.Pod
		controlplane.Require(t, json.Unmarshal(data, &pod))
		if pod.ResourceVersion != "77" || len(pod.ManagedFields) != 2 {
			t.Fatalf("want resourceVersion 77 and two managers: %s", data)
		}
		for _, own := range []string{pod.Name, string(pod.UID), pod.Spec.NodeName, pod.Status.PodIP, pod.Status.ContainerStatuses[0].ContainerID} {
			if seen[own] {
				t.Fatalf("Pod %d shares %q with another", i, own)
			}
			seen[own] = true
		}
		for round := range rounds {
			if bytes.Equal(recording.AppendPod(nil, i, round, 77), recording.AppendPod(nil, i, round+1, 77)) {
				t.Fatalf("update %d of Pod %d changed nothing", round, i)
			}
		}
	}
	if mean := size / pods; mean < 6500 || mean > 7500 {
		t.Errorf("mean size is %d bytes, want about 7,000", mean)
	}
}
