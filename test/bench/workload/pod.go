package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	namespaces    = 40
	maxContainers = 2

	lastSyncAnnotation = "example.com/last-sync"
	shardLabel         = "example.com/shard"
)

func epoch() time.Time { return time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC) }

func digest(kind string, n int) string {
	sum := sha256.Sum256(strconv.AppendInt([]byte(kind), int64(n), 10))
	return hex.EncodeToString(sum[:])
}

func uid(kind string, n int) string {
	d := digest(kind, n)
	return d[:8] + "-" + d[8:12] + "-" + d[12:16] + "-" + d[16:20] + "-" + d[20:32]
}

// identity is what tells apart the Pods of one template, as in a real cluster.
// Its random parts are what no compressor can share between them.
type identity struct {
	suffix, node, hostIP, podIP, tokenVolume string
	containerIDs                             [maxContainers]string
}

func identityOf(pod int) identity {
	d := digest("pod", pod)
	node := pod * 7 % 4999
	// Octets have three digits, so that no address is the start of another.
	ip := func(first, n int) string {
		return fmt.Sprintf("10.%d.%d.%d", first+n/22500, 100+n/150%150, 100+n%150)
	}
	return identity{
		suffix: d[:10], node: fmt.Sprintf("node-%04d", node), tokenVolume: "kube-api-access-" + d[10:15],
		hostIP: ip(100, node), podIP: ip(101, pod),
		containerIDs: [...]string{digest("first", pod), digest("second", pod)},
	}
}

func (id identity) parts() []string {
	return append([]string{id.suffix, id.node, id.hostIP, id.podIP, id.tokenVolume}, id.containerIDs[:]...)
}

// generator draws one template's choices. The same template gives the same ones.
type generator struct{ *rand.Rand }

func newGenerator(template int) generator {
	return generator{rand.New(rand.NewPCG(uint64(template), 1))}
}

// word is made up, so that templates share less text than a word list would give.
func (g generator) word() string {
	const consonants, vowels = "bcdfghklmnprstvz", "aeiou"
	var b []byte
	for range 2 + g.IntN(3) {
		b = append(b, consonants[g.IntN(len(consonants))], vowels[g.IntN(len(vowels))])
	}
	return string(b)
}

func namespaceName(n int) string { return fmt.Sprintf("team-%02d", n%namespaces) }

func podName(template int, id identity) string {
	return newGenerator(template).word() + "-" + digest("hash", template)[:9] + "-" + id.suffix
}

// newPod returns a running Pod that a ReplicaSet owns.
func newPod(template int, id identity) *corev1.Pod {
	g := newGenerator(template)
	app := g.word()
	hash := digest("hash", template)[:9]
	yes := true
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name: podName(template, id), GenerateName: app + "-" + hash + "-", Namespace: namespaceName(template),
			Labels: map[string]string{"app.kubernetes.io/name": app, "pod-template-hash": hash, shardLabel: "none"},
			Annotations: map[string]string{
				"checksum/config":  digest("config", template),
				lastSyncAnnotation: epoch().Format(time.RFC3339),
			},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-" + hash, UID: types.UID(uid("owner", template)), Controller: &yes,
			}},
		},
		Spec: corev1.PodSpec{NodeName: id.node, ServiceAccountName: app, Volumes: []corev1.Volume{{
			Name: id.tokenVolume,
			VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
				Sources: []corev1.VolumeProjection{{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}}},
			}},
		}}},
	}
	for range g.IntN(4) {
		pod.Labels[g.word()+".example.com/"+g.word()] = g.word()
	}
	for range g.IntN(3) {
		pod.Annotations[g.word()+".example.com/"+g.word()] = fmt.Sprintf(`{%q:%d,%q:%q}`, g.word(), g.IntN(9000), g.word(), g.word())
	}
	if g.IntN(2) == 0 {
		pod.Spec.NodeSelector = map[string]string{"example.com/pool": g.word()}
	}
	for i := range 1 + g.IntN(4)/3 {
		g.addContainer(&pod.Spec, i, id)
	}
	pod.Status = runningStatus(pod, template, id)
	return pod
}

func (g generator) addContainer(spec *corev1.PodSpec, index int, id identity) {
	name := g.word() + strconv.Itoa(index)
	port := 1024 + g.Int32N(9000)
	memory := *resource.NewQuantity((1+g.Int64N(32))<<26, resource.BinarySI)
	c := corev1.Container{
		Name:  name,
		Image: fmt.Sprintf("example.com/%s/%s:%d.%d.%d", g.word(), name, g.IntN(5), g.IntN(30), g.IntN(10)),
		Ports: []corev1.ContainerPort{{ContainerPort: port}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(10+10*g.Int64N(90), resource.DecimalSI), corev1.ResourceMemory: memory},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: memory},
		},
		VolumeMounts: []corev1.VolumeMount{{Name: id.tokenVolume, ReadOnly: true, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount"}},
	}
	for range g.IntN(4) {
		c.Args = append(c.Args, "--"+g.word()+"="+g.word())
	}
	for range 1 + g.IntN(8) {
		c.Env = append(c.Env, corev1.EnvVar{Name: strings.ToUpper(g.word() + "_" + g.word()), Value: g.word() + "." + g.word()})
	}
	if g.IntN(2) == 0 {
		c.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/" + g.word(), Port: intstr.FromInt32(port)}}}
	}
	if g.IntN(2) == 0 {
		source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: g.word()}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}})
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/etc/" + g.word()})
	}
	spec.Containers = append(spec.Containers, c)
}

func runningStatus(pod *corev1.Pod, template int, id identity) corev1.PodStatus {
	started := metav1.NewTime(epoch().Add(-time.Duration(template) * 4001 * time.Second))
	yes := true
	status := corev1.PodStatus{
		Phase: corev1.PodRunning, QOSClass: corev1.PodQOSBurstable, StartTime: &started,
		HostIP: id.hostIP, HostIPs: []corev1.HostIP{{IP: id.hostIP}},
		PodIP: id.podIP, PodIPs: []corev1.PodIP{{IP: id.podIP}},
	}
	for _, condition := range []corev1.PodConditionType{
		corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled,
	} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: started})
	}
	for i, c := range pod.Spec.Containers {
		repository, _, _ := strings.Cut(c.Image, ":")
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Ready: true, Started: &yes, Image: c.Image, ImageID: repository + "@sha256:" + digest(c.Image, 0),
			ContainerID: "containerd://" + id.containerIDs[i],
			State:       corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
		})
	}
	return status
}
