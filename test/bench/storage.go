package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"churn-exporter/internal/lib/words"
	"churn-exporter/internal/model"
	"churn-exporter/test/bench/workload"
	"churn-exporter/test/controlplane"
	"churn-exporter/test/daemon"
	"churn-exporter/test/fixture"
	"churn-exporter/test/process"
)

// storageBench is a cluster whose etcd is compacted only when asked, and an exporter on it.
type storageBench struct {
	cp       *controlplane.ControlPlane
	client   workload.Client
	exporter *daemon.Daemon
}

// filling is one kind of object: how to create many, and how to rewrite them.
type filling struct {
	name            string
	create, rewrite func(context.Context) error
}

// storage compares the two estimates of /api/v1/storage with the change in etcd's size in use. It has no target.
func (b *bench) storage(ctx context.Context) error {
	cp, err := controlplane.Start(ctx, controlplane.Options{APIServerFlags: []string{"--etcd-compaction-interval=0"}})
	if err != nil {
		return err
	}
	defer cp.Stop()
	s := &storageBench{cp: cp}
	s.client, err = workload.NewClient(cp)
	if err != nil {
		return err
	}
	if err := cp.Apply(ctx, reportKind); err != nil {
		return err
	}

	rows := []string{"objects\tpart\testimate\tetcd's size in use\tetcd ÷ estimate"}
	for _, f := range []filling{
		s.withText("ConfigMaps of 50 kB", fixture.ConfigMaps("default"), `"data"`, 50_000, b.pods/10),
		s.withText("custom objects of 2 kB", "/apis/example.com/v1/namespaces/default/reports", `"apiVersion":"example.com/v1","kind":"Report","spec"`, 2_000, b.pods/2),
		s.pods(workload.Shape{Pods: b.pods / 2, Templates: min(b.templates, b.pods/2)}),
	} {
		for _, part := range []struct {
			name     string
			do       func(context.Context) error
			estimate func(model.Storage) int
		}{
			{"objects that stay", f.create, func(s model.Storage) int { return s.Total.Bytes }},
			{"old revisions", f.rewrite, func(s model.Storage) int { return s.RevisionsTotal.Bytes }},
		} {
			status("%s: %s", f.name, part.name)
			estimated, used, err := s.measure(ctx, part.do, part.estimate)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", f.name, part.name, err)
			}
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%.2f", f.name, part.name, words.Size(estimated), words.Size(used), float64(used)/float64(estimated)))
		}
	}
	printTable(os.Stdout, "The storage page beside etcd", rows)
	return nil
}

// reportKind ends with an object, which makes Apply wait until the kind is served.
const reportKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: reports.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: reports, kind: Report}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: example.com/v1, kind: Report, metadata: {name: first, namespace: default}}
`

// withText fills objects with text under one member, which may be preceded by others, and rewrites each once.
func (s *storageBench) withText(name, collection, member string, size, count int) filling {
	create := func(ctx context.Context, i int) error {
		_, err := s.client.Create(ctx, collection, fmt.Sprintf(`{"metadata":{"name":"o%d"},%s:{"text":%q}}`, i, member, strings.Repeat("x", size)))
		return err
	}
	rewrite := func(ctx context.Context, i int) error {
		return s.client.Patch(ctx, fmt.Sprintf("%s/o%d", collection, i), `{"metadata":{"labels":{"rewritten":"yes"}}}`)
	}
	return filling{
		name:    name,
		create:  func(ctx context.Context) error { return workload.InParallel(ctx, count, create) },
		rewrite: func(ctx context.Context) error { return workload.InParallel(ctx, count, rewrite) },
	}
}

func (s *storageBench) pods(shape workload.Shape) filling {
	var writer *workload.Writer
	return filling{
		name: "running Pods",
		create: func(ctx context.Context) (err error) {
			writer, err = workload.Populate(ctx, s.cp, shape)
			if err != nil {
				return err
			}
			// Each was given a status, which left its first version behind.
			return s.compact(ctx)
		},
		rewrite: func(ctx context.Context) error {
			_, err := writer.Update(ctx, shape.Pods, rate.Inf)
			return err
		},
	}
}

// measure returns how much an action adds to an estimate and to etcd. Each gets a new exporter, so that no earlier revision ages out meanwhile.
func (s *storageBench) measure(ctx context.Context, do func(context.Context) error, estimate func(model.Storage) int) (estimated, used int, err error) {
	s.exporter, err = daemon.Start(ctx, daemon.Options{Kubeconfig: s.cp.Kubeconfig, Args: []string{"--look-back", "0"}})
	if err != nil {
		return 0, 0, err
	}
	defer s.exporter.Close()
	if err := s.compact(ctx); err != nil {
		return 0, 0, err
	}
	before, usedBefore, err := s.read(ctx)
	if err != nil {
		return 0, 0, err
	}
	began := time.Now()
	if err := do(ctx); err != nil {
		return 0, 0, err
	}
	after, usedAfter, err := s.read(ctx)
	if err == nil && time.Since(began) > model.CompactionPeriod-time.Minute {
		err = fmt.Errorf("the writes took %s, so the first may have aged out of the estimate: lower --scale", time.Since(began).Round(time.Second))
	}
	return estimate(after) - estimate(before), usedAfter - usedBefore, err
}

type etcdStatus struct {
	Header struct {
		Revision int64 `json:"revision,string"`
	} `json:"header"`
	SizeInUse int `json:"dbSizeInUse,string"`
}

// read waits for the exporter to go idle, and returns its figures and etcd's size in use.
func (s *storageBench) read(ctx context.Context) (storage model.Storage, used int, err error) {
	// etcd counts a page as free only a few commits after its last use.
	const commits = 5
	for range commits {
		if _, err := s.etcd(ctx, "kv/put", `{"key":"YmVuY2g="}`); err != nil {
			return storage, 0, err
		}
		time.Sleep(300 * time.Millisecond)
	}
	if _, err := settledUsage(ctx, s.exporter.Process); err != nil {
		return storage, 0, err
	}
	body, err := process.Get(ctx, http.DefaultClient, s.exporter.UIURL+"/api/v1/storage")
	if err != nil {
		return storage, 0, err
	}
	if err := json.Unmarshal(body, &storage); err != nil {
		return storage, 0, err
	}
	now, err := s.etcd(ctx, "maintenance/status", "{}")
	return storage, now.SizeInUse, err
}

func (s *storageBench) compact(ctx context.Context) error {
	now, err := s.etcd(ctx, "kv/put", `{"key":"YmVuY2g="}`)
	if err == nil {
		_, err = s.etcd(ctx, "kv/compaction", fmt.Sprintf(`{"revision":%d,"physical":true}`, now.Header.Revision))
	}
	return err
}

// etcd calls a method of etcd's JSON gateway.
func (s *storageBench) etcd(ctx context.Context, method, body string) (reply etcdStatus, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.cp.EtcdURL+"/v3/"+method, strings.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, err
	}
	if response.StatusCode != http.StatusOK {
		return reply, fmt.Errorf("etcd's %s: %s: %s", method, response.Status, bytes.TrimSpace(text))
	}
	return reply, json.Unmarshal(text, &reply)
}
