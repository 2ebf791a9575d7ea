package workload

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// WriteAuditLog writes an hour in which each Pod is created and then updated as often as was recorded,
// at level RequestResponse and in random order. It returns the number of updates.
func (r *Recording) WriteAuditLog(to io.Writer, pods int) (updates int, err error) {
	events := pods * len(r.versions[0])
	out := bufio.NewWriterSize(to, 1<<20)
	var line []byte
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(events) {
		line = r.appendAuditEvent(line[:0], pods, n, epoch().Add(time.Hour/time.Duration(events)*time.Duration(n)))
		_, _ = out.Write(line) // Flush reports the first error.
	}
	return events - pods, out.Flush()
}

// appendAuditEvent sends every other update as a PUT, whose event holds the Pod twice. Event n returns version n+1.
func (r *Recording) appendAuditEvent(to []byte, pods, n int, at time.Time) []byte {
	pod := n % pods
	updates := n / pods
	template := pod % len(r.versions)
	verb := "create"
	code := 201
	c := change{manager: "kube-controller-manager"}
	sent := ""
	if updates > 0 {
		verb = "patch"
		code = 200
		c = changeOf(template, updates-1)
	}
	if updates > 0 && (pod+updates)%2 == 0 {
		verb = "update"
		sent = strconv.Itoa(n + 1 - pods)
	}
	namespace := namespaceName(template)
	name := podName(template, identityOf(pod))
	to = fmt.Appendf(to, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":%q,"stage":"ResponseComplete",`+
		`"requestURI":"/api/v1/namespaces/%s/pods/%s%s","verb":%q,"user":{"username":"system:serviceaccount:ops:%s","groups":["system:authenticated"]},`+
		`"sourceIPs":["192.0.2.1"],"userAgent":"%[6]s/v1.0.0 (linux/amd64)","objectRef":{"resource":"pods","namespace":%[2]q,"name":%[3]q,"apiVersion":"v1",`+
		`"resourceVersion":%[7]q,"subresource":%q},"responseStatus":{"metadata":{},"code":%d},"requestObject":`,
		uid("audit", n), namespace, name, c.subresource, verb, c.manager, sent, strings.TrimPrefix(c.subresource, "/"), code)
	if verb == "patch" {
		to = append(to, strings.Join(strings.Fields(c.patch), "")...)
	} else {
		to = r.AppendPod(to, pod, updates, max(0, n+1-pods))
	}
	to = r.AppendPod(append(to, `,"responseObject":`...), pod, updates, n+1)
	const stamp = "2006-01-02T15:04:05.000000Z"
	return fmt.Appendf(to, `,"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{"authorization.k8s.io/decision":"allow"}}`+"\n",
		at.Add(-3*time.Millisecond).UTC().Format(stamp), at.UTC().Format(stamp))
}
