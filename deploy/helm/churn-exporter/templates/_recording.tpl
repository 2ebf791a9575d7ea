{{- define "churn-exporter.namespaceLabel" -}}
{{ .Values.rules.namespaceLabel | default "namespace" }}
{{- end -}}

{{/* The labels that say who writes to what. */}}
{{- define "churn-exporter.writerLabels" -}}
cluster, group, resource, {{ include "churn-exporter.namespaceLabel" . }}, controller
{{- end -}}

{{/*
The recording rules. Exporters can overlap (a sidecar and the chart, or a Pod and
its successor), so every rule sums within one exporter and takes the largest.
*/}}
{{- define "churn-exporter.recordingRules" -}}
{{- $writer := include "churn-exporter.writerLabels" . -}}
{{- $finding := print $writer ", job, instance, pattern, id, path, severity, drive, fix" -}}
{{- $started := "max by (cluster, job, instance) (process_start_time_seconds and on (cluster, job, instance) churn_exporter_build_info)" -}}
- name: churn-exporter.records
  rules:
    # A series appears with its first writes already in it, and rate() leaves those out. So the whole count of a
    # series under five minutes old is its increase. It is known to be that young only if its exporter was scraped
    # without it five minutes ago, or has started since: otherwise a new Prometheus would see hours of writes as a burst.
    - record: controller_namespace_resource:churn_writes:rate5m
      expr: |-
        max by ({{ $writer }}, class, cause) (
          (churn_writes_total unless churn_writes_total offset 5m) / 300
          and on (cluster, job, instance)
          (churn_exporter_build_info offset 5m or {{ $started }} > time() - 300)
          or
          rate(churn_writes_total[5m])
        )
    # A restarted exporter has its findings back within seconds. This bridges the time in which
    # none is scraped, so that an alert that is still pending does not start over.
    - record: finding:churn_finding_info:held
      expr: |-
        max by ({{ $finding }}) (
          last_over_time(churn_finding_info[3m])
          unless on (cluster, job, id)
          churn_accepted_loop_info
          unless on ({{ $writer }}, pattern)
          {{ include "churn-exporter.namedElsewhere" ".+" }}
        )
    - record: party:churn_warning_findings:group
      expr: |-
        group by ({{ $writer }}, pattern) (finding:churn_finding_info:held{severity="warning"})
    {{- include "churn-exporter.teamRules" . | nindent 4 }}
    # Heartbeats are left out, or the kubelet would always come first.
    - record: controller:churn_wasted_writes:ratio_rate5m
      expr: |-
        sum by (cluster, controller) (
          controller_namespace_resource:churn_writes:rate5m{class=~"no-op|timestamp-only", cause!="heartbeat"}
          or
          0 * controller_namespace_resource:churn_writes:rate5m
        )
        /
        (sum by (cluster, controller) (controller_namespace_resource:churn_writes:rate5m{cause!="heartbeat"}) > 0)
    # Sums by resource stay exact when the series cap folds namespaces.
    - record: group_resource:churn_stored_bytes:sum
      expr: |-
        max by (cluster, group, resource) (sum by (cluster, job, instance, group, resource) (churn_stored_bytes{resource!="_other"}))
    - record: group_resource:churn_stored_objects:sum
      expr: |-
        max by (cluster, group, resource) (churn_exporter_objects) > 0
    # Pods are left out because bindings, evictions and deletes also store them.
    # A counter that falls may be several API servers behind one address, and
    # rate() would take each fall for a restart and add the whole count again.
    {{- $accepted := printf `apiserver_request_total{%s, verb=~"PUT|PATCH|APPLY", code="200", dry_run="", subresource!="proxy"}` .Values.rules.apiserverSelector }}
    - record: group_resource:churn_accepted_updates:rate5m
      expr: |-
        sum by (cluster, group, resource) (
          rate({{ $accepted }}[5m])
        )
        unless on (cluster, group, resource)
        resets({{ $accepted }}[5m]) > 0
        unless on (group, resource)
        group by (group, resource) (churn_exporter_resource_cluster_wide{group="", resource="pods"})
    # Only where one exporter saw every object for the whole window. Not from
    # churn_writes_total, whose series may be folded or expire.
    - record: group_resource:churn_stored_writes:rate5m
      expr: |-
        max by (cluster, group, resource) (
          rate(churn_exporter_stored_writes_total[5m])
          and on (cluster, job, instance, group, resource)
          churn_exporter_resource_cluster_wide == 1
          and on (cluster, job, instance, group, resource)
          churn_exporter_resource_state{state="watching"} offset 5m
          unless on (cluster, job, instance, group, resource)
          max_over_time(churn_exporter_resource_state{state!="watching"}[5m])
          unless on (cluster, job, instance, group, resource)
          increase(churn_exporter_gaps_total[5m]) > 0
        )
    - record: group_resource:churn_dropped_writes_estimate:rate5m
      expr: |-
        clamp_min(group_resource:churn_accepted_updates:rate5m - group_resource:churn_stored_writes:rate5m, 0)
    # Admission being on proves nothing: it may be unreachable, or not be sent the writes.
    - record: group_resource:churn_dropped_writes_unattributed:rate5m
      expr: |-
        clamp_min(
          group_resource:churn_dropped_writes_estimate:rate5m
          - sum by (cluster, group, resource) (controller_namespace_resource:churn_writes:rate5m{cause="identical"})
          or
          group_resource:churn_dropped_writes_estimate:rate5m,
          0
        )
{{- end -}}
