package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
)

const (
	// listsPerSecond is the most that does not count as a burst: the rate at
	// which kube-scheduler may call the API server by default.
	listsPerSecond = 50

	auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, users: ["system:serviceaccount:default:exporter"]}]
`
	exporterRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: exporter}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: exporter}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: exporter}
subjects: [{kind: ServiceAccount, namespace: default, name: exporter}]
`
	crdManifest = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widget%[1]ds.g%[2]d.example.com}
spec:
  group: g%[2]d.example.com
  names: {kind: Widget%[1]d, plural: widget%[1]ds}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`
	widgetManifest = `---
apiVersion: g%[2]d.example.com/v1
kind: Widget%[1]d
metadata: {name: one, namespace: default}
spec: {size: %[1]d}
`
)

// manyCRDs starts the exporter, with its default resources, on a cluster that has
// many CRDs of one object each. The API server's audit log shows its requests.
func (b *bench) manyCRDs(ctx context.Context) error {
	b.stopCluster()
	dir, err := os.MkdirTemp("", "churn-audit-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	policy := filepath.Join(dir, "policy.yaml")
	auditLog := filepath.Join(dir, "audit.log")
	if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	cp, err := controlplane.Start(ctx, controlplane.Options{APIServerFlags: []string{"--audit-policy-file=" + policy, "--audit-log-path=" + auditLog}})
	if err != nil {
		return err
	}
	defer cp.Stop()

	status("creating %d CRDs", b.crds)
	if err := cp.Apply(ctx, exporterRole+crdManifests(b.crds)); err != nil {
		return err
	}
	kubeconfig, err := cp.ServiceAccountKubeconfig(ctx, "default", "exporter")
	if err != nil {
		return err
	}

	status("starting %s", exporterName)
	c, err := b.startExporter(ctx, daemon.Options{Kubeconfig: kubeconfig, Admission: true})
	if err != nil {
		return err
	}
	defer c.close()
	var watched float64
	err = c.await(ctx, func(m daemon.Metrics) error {
		watched = m.Sum("churn_exporter_resource_state", daemon.Labels{"state": "watching"})
		var widgets float64
		for _, series := range m.Select("churn_exporter_objects", nil) {
			if strings.HasPrefix(series.Labels["resource"], "widget") {
				widgets += series.Value
			}
		}
		return errors.Join(expect("custom objects", widgets, b.crds),
			expect("resources still syncing", m.Sum("churn_exporter_resource_state", daemon.Labels{"state": "syncing"}), 0))
	})
	if err != nil {
		return err
	}
	used, err := settledUsage(ctx, c.Process)
	if err != nil {
		return err
	}
	lists, err := listTimes(auditLog)
	if err != nil {
		return err
	}
	if len(lists) < b.crds {
		return fmt.Errorf("the audit log shows only %d lists for %d CRDs", len(lists), b.crds)
	}

	burst := busiestSecond(lists)
	printTable(os.Stdout, fmt.Sprintf("%d CRDs on a real API server", b.crds), []string{
		"resources watched\tpeak RSS\tCPU at start-up\tlists\tspread over\tmost in one second",
		fmt.Sprintf("%.0f\t%.0f MiB\t%.2f s\t%d\t%.1f s\t%d", watched, used.peakMiB, used.cpu.Seconds(),
			len(lists), lists[len(lists)-1].Sub(lists[0]).Seconds(), burst),
	})
	b.verdicts.atMost(fmt.Sprintf("%d CRDs: peak RSS in MiB", b.crds), used.peakMiB, 100)
	b.verdicts.atMost(fmt.Sprintf("%d CRDs: most lists in one second", b.crds), float64(burst), listsPerSecond)
	return b.profile(ctx, c, "crds", time.Second)()
}

// crdManifests defines count CRDs, and then one object of each.
func crdManifests(count int) string {
	const perGroup = 10
	var definitions, objects strings.Builder
	for i := range count {
		fmt.Fprintf(&definitions, crdManifest, i, i/perGroup)
		fmt.Fprintf(&objects, widgetManifest, i, i/perGroup)
	}
	return definitions.String() + objects.String()
}

// listTimes returns when each LIST or streaming list arrived, in order.
func listTimes(auditLog string) ([]time.Time, error) {
	data, err := os.ReadFile(auditLog)
	if err != nil {
		return nil, err
	}
	var times []time.Time
	// The log is live, so its last line may be unfinished.
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var event struct {
			Stage, Verb, RequestURI  string
			RequestReceivedTimestamp time.Time
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("%s: %w", auditLog, err)
		}
		if event.Stage == "RequestReceived" && (event.Verb == "list" || strings.Contains(event.RequestURI, "sendInitialEvents=true")) {
			times = append(times, event.RequestReceivedTimestamp)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times, nil
}

func busiestSecond(sorted []time.Time) int {
	most := 0
	first := 0
	for last, t := range sorted {
		for t.Sub(sorted[first]) >= time.Second {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
