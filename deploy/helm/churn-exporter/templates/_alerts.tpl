{{/*
The alerts. Text in backquotes is a Prometheus template that Helm passes through.
deploy/prometheus/rules.yaml is rendered from this file and _recording.tpl.
*/}}

{{/* Takes (list $ NAME SETTINGS). It ends inside `annotations`, so that the caller can add more. */}}
{{- define "churn-exporter.alertCommon" -}}
{{- $rules := (first .).Values.rules -}}
for: {{ (last .).for }}
labels:
  {{- merge (dict "severity" (last .).severity) ($rules.alertLabels | default dict) | toYaml | nindent 2 }}
annotations:
  runbook_url: {{ printf "%s/%s.md" (trimSuffix "/" $rules.runbookBase) (index . 1) | quote }}
{{- end -}}

{{/*
Takes the same, for an alert about writes. It keeps firing while a restarted exporter's rates fill their window, and while
it sees again the loops that the API server does not remember. Zero leaves the field out, for a Prometheus before 2.42.
*/}}
{{- define "churn-exporter.writeAlertCommon" -}}
{{- $duration := (first .).Values.rules.keepFiringFor | default "10m" -}}
{{- if regexMatch "[1-9]" $duration -}}
keep_firing_for: {{ $duration }}
{{ end -}}
{{ include "churn-exporter.alertCommon" . }}
{{- end -}}

{{/* `_other` is a label value of the metrics alone, so the UI cannot filter by it. */}}
{{- define "churn-exporter.uiLink" -}}
{{- with .Values.rules.uiURL -}}
ui_url: >-
  {{ trimSuffix "/" . }}/?{{ `resource={{ $labels.resource }}{{ if and $labels.group (ne $labels.group "_other") }}.{{ $labels.group }}{{ end }}{{ if and $labels.namespace (ne $labels.namespace "_other") }}&namespace={{ $labels.namespace }}{{ end }}{{ if ne $labels.controller "_other" }}&controller={{ urlquery $labels.controller }}{{ end }}` | replace "$labels.namespace" (print "$labels." (include "churn-exporter.namespaceLabel" $)) }}
{{- end -}}
{{- end -}}

{{/*
Takes (list $ MATCHERS ARGUMENTS LEAD), and describes up to three findings. They are queried when the
annotation is rendered, because a field or an id in a label would start a new alert whenever it changed.
*/}}
{{- define "churn-exporter.explanation" -}}
{{- $url := (first .).Values.rules.uiURL | trimSuffix "/" -}}
{{ printf `{{ range printf "topk(3, max by (id, resource, path, fix) (finding:churn_finding_info:held{%s}))" %s | query | sortByLabel "id" }}` (index . 1) (index . 2) }}
{{- last . }}
{{- `{{ with .Labels.path }} Field: {{ . }}.{{ end }}` }}
{{- `{{ range printf "max(last_over_time(churn_finding_restarts_pods{id=%q}[3m]))" .Labels.id | query }}{{ if .Value }} Pods restart.{{ else }} No pods restart.{{ end }}{{ end }}` }}
{{- ` Fix: {{ .Labels.fix }}` }}
{{- with $url }} {{ . }}/findings/{{ `{{ .Labels.id }}?controller={{ urlquery $labels.controller }}` }}{{ end }}
{{- `{{ end }}` }}
{{- end -}}

{{/* Takes (list $ PATTERNS SEVERITIES), and describes the findings of the alert's writer. The last two are Prometheus template arguments that give regular expressions. */}}
{{- define "churn-exporter.writerExplanation" -}}
{{- $namespace := include "churn-exporter.namespaceLabel" (first .) -}}
{{- include "churn-exporter.explanation" (list (first .)
  (print "cluster=%q, group=%q, resource=%q, " $namespace "=%q, controller=%q, pattern=~%q, severity=~%q")
  (print "$labels.cluster $labels.group $labels.resource $labels." $namespace " $labels.controller " (index . 1) " " (last .))
  "") -}}
{{- end -}}

{{/*
Takes $. In a fight, or where an object is deleted again and again, Kubernetes' own controllers are usually
restoring what the other party broke, and cannot be fixed, so only that party gets an alert.
*/}}
{{- define "churn-exporter.parties" -}}
party:churn_warning_findings:group
unless
(
  party:churn_warning_findings:group{pattern=~"fight|recreate-loop", controller=~{{ include "churn-exporter.controlPlane" . }}}
  and ignoring (controller)
  party:churn_warning_findings:group{pattern=~"fight|recreate-loop", controller!~{{ include "churn-exporter.controlPlane" . }}}
)
{{- end -}}

{{/* Takes $. Matches the parties whose findings start rollouts, for as long as a finding is held. */}}
{{- define "churn-exporter.rollouts" -}}
on ({{ include "churn-exporter.writerLabels" . }}, pattern)
last_over_time(churn_rollout_findings[3m]) > 0
{{- end -}}

{{/* Takes (list $ CLASS PER-SECOND). Heartbeats, and what `expected:` entries cover, do not count. */}}
{{- define "churn-exporter.wastedRate" -}}
{{- $writer := include "churn-exporter.writerLabels" (first .) -}}
{{- $class := index . 1 -}}
{{- $rate := printf `controller_namespace_resource:churn_writes:rate5m{class=%q, cause!="heartbeat"}` $class -}}
sum by ({{ $writer }}) ({{ $rate }}) > {{ last . }}
unless
sum by ({{ $writer }}) ({{ $rate }})
* (1 - max by ({{ $writer }}) (churn_expected_writes_ratio{class="{{ $class }}"})) <= {{ last . }}
{{- end -}}

{{/*
Takes (list SERIES PER-HOUR). Growth is a rise of the lowest value from window to window, twice in a row, so
neither a sawtooth nor a single step counts. The long window catches what is added in hourly batches.
A daily cycle stays under yesterday's peak.
*/}}
{{- define "churn-exporter.keepsGrowing" -}}
{{- $series := first . -}}
{{- $perHour := last . | int64 -}}
(
{{- range $i, $minutes := list 15 180 }}
  {{- $rise := div (mul $perHour $minutes) 60 }}
  {{- if $i }}
  or
  {{- end }}
  min_over_time({{ $series }}[{{ $minutes }}m]) - min_over_time({{ $series }}[{{ $minutes }}m] offset {{ $minutes }}m) > {{ $rise }}
  and
  min_over_time({{ $series }}[{{ $minutes }}m] offset {{ $minutes }}m) - min_over_time({{ $series }}[{{ $minutes }}m] offset {{ mul 2 $minutes }}m) > {{ $rise }}
{{- end }}
)
unless
{{ $series }} <= max_over_time({{ $series }}[1d] offset 1h)
{{- end -}}

{{/*
Takes $. It finds the namespace that has grown the most, and then who creates the most there, since
the busiest creator elsewhere may delete all that it makes. Neither is a label, or a change would start a new alert.
*/}}
{{- define "churn-exporter.grower" -}}
{{- $parts := list
  `{{ $of := printf "cluster=%q, group=%q, resource=%q" $labels.cluster $labels.group $labels.resource }}`
  `{{ range printf "group_resource:churn_stored_bytes:sum{%s}" $of | query }} They take {{ humanize .Value }}B as JSON.{{ end }}`
  `{{ $size := printf "max by (NAMESPACE) (churn_stored_bytes{%s})" $of }}`
  `{{ $earlier := printf "max by (NAMESPACE) (churn_stored_bytes{%s} offset 1h)" $of }}`
  `{{ range printf "topk(1, %s - %s or %s)" $size $earlier $size | query }}`
  `{{ if eq .Labels.NAMESPACE "_other" }} The growth is spread over many namespaces.{{ else if .Labels.NAMESPACE }} They grow the most in namespace {{ .Labels.NAMESPACE }}.{{ end }}`
  `{{ $in := or (and (eq .Labels.NAMESPACE "_other") ".*") .Labels.NAMESPACE }}`
  `{{ range printf "topk(1, sum by (controller) (max by (controller, NAMESPACE) (increase(churn_created_bytes_total{%s, NAMESPACE=~%q}[2h]))) > 0)" $of $in | query }}`
  ` {{ if eq .Labels.controller "_unknown" }}An unidentified writer{{ else if eq .Labels.controller "_other" }}A writer past the series limit{{ else }}{{ .Labels.controller }}{{ end }} creates the most there.`
  `{{ else }} No creations were counted there, so existing objects may be getting larger.{{ end }}`
  `{{ end }}` -}}
{{ join "" $parts | replace "NAMESPACE" (include "churn-exporter.namespaceLabel" .) }}
{{- end -}}

{{- define "churn-exporter.alertingRules" -}}
{{- $alerts := .Values.rules.alerts -}}
{{- $writer := include "churn-exporter.writerLabels" . -}}
{{- $namespace := print "$labels." (include "churn-exporter.namespaceLabel" .) -}}
{{- $who := `{{ if eq $labels.controller "_unknown" }}An unidentified writer{{ else if eq $labels.controller "_other" }}A writer past the series limit{{ else if eq $labels.controller "_user" }}A user account{{ else }}{{ $labels.controller }}{{ end }}` -}}
{{- $what := `{{ if eq $labels.resource "_other" }}resources past the series limit{{ else }}{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}{{ end }}` -}}
{{- $where := print $what `{{ if eq $labels.namespace "_other" }} in namespaces past the series limit{{ else if $labels.namespace }} in namespace {{ $labels.namespace }}{{ end }}` | replace "$labels.namespace" $namespace -}}
{{- $rate := `{{ printf "%.1f" $value }}` -}}
{{- $loop := print $who `{{ if eq $labels.pattern "fight" }} is one party to a fight over {{ else }} keeps writing in a {{ $labels.pattern }} pattern to {{ end }}` (replace "namespaces past the series limit" "many more namespaces" $where) -}}
{{- $explanation := include "churn-exporter.writerExplanation" (list . "$labels.pattern" `"warning"`) -}}
{{- $fairness := `{{ if eq $labels.pattern "fight" }} It may only be restoring what another party undoes.{{ end }}` -}}
{{- /* Matchers for the exporter's own targets, if the values identify them. */ -}}
{{- $own := "" -}}
{{- if .Values.rules.exporterJob -}}
{{- $own = printf "job=%q" .Values.rules.exporterJob -}}
{{- else if .Values.serviceMonitor.enabled -}}
{{- $own = printf "job=%q, namespace=%q" (include "churn-exporter.fullname" .) .Release.Namespace -}}
{{- end -}}

{{- with $alerts.noOpWritesHigh }}{{ if .enabled }}
- alert: ChurnNoOpWritesHigh
  # Kubernetes' own controllers repeat writes while they carry out other people's
  # rollouts, so they are named only for a loop of their own.
  expr: |-
    (
      {{- include "churn-exporter.wastedRate" (list $ "no-op" .perSecond) | nindent 6 }}
      unless on ({{ $writer }})
      {{ include "churn-exporter.namedElsewhere" "no-op-loop" }}
      unless on ({{ $writer }})
      (
        controller_namespace_resource:churn_writes:rate5m{controller=~{{ include "churn-exporter.controlPlane" . }}}
        unless on ({{ $writer }})
        party:churn_warning_findings:group{pattern=~"no-op-loop|reorder-loop"}
      )
    )
    {{- include "churn-exporter.withTeam" $ | nindent 4 }}
  {{- include "churn-exporter.writeAlertCommon" (list $ "ChurnNoOpWritesHigh" .) | nindent 2 }}
    summary: A controller keeps sending writes that change nothing.
    description: >-
      {{ $who }} sends {{ $rate }} writes a second that change nothing to {{ $where }}.
      {{- include "churn-exporter.writerExplanation" (list $ `"no-op-loop|reorder-loop"` `".*"`) }}
    {{- include "churn-exporter.uiLink" $ | nindent 4 }}
{{- end }}{{ end }}

{{- with $alerts.timestampWritesHigh }}{{ if .enabled }}
- alert: ChurnTimestampWritesHigh
  {{- if .requireFinding }}
  # Routine polling, and the echo of another controller's loop, also move only
  # timestamps. The exporter raises no finding for those.
  {{- end }}
  expr: |-
    (
      {{- include "churn-exporter.wastedRate" (list $ "timestamp-only" .perSecond) | nindent 6 }}
      {{- if .requireFinding }}
      and on ({{ $writer }})
      party:churn_warning_findings:group{pattern="timestamp-loop"}
      {{- end }}
    )
    {{- include "churn-exporter.withTeam" $ | nindent 4 }}
  {{- include "churn-exporter.writeAlertCommon" (list $ "ChurnTimestampWritesHigh" .) | nindent 2 }}
    summary: A controller keeps rewriting timestamps.
    description: >-
      {{ $who }} sends {{ $rate }} writes a second that change only timestamps to {{ $where }}.
      {{- include "churn-exporter.writerExplanation" (list $ `"timestamp-loop"` `".*"`) }}
    {{- include "churn-exporter.uiLink" $ | nindent 4 }}
{{- end }}{{ end }}

{{- with $alerts.findingSustained }}{{ if .enabled }}
- alert: ChurnFindingSustained
  expr: |-
    (
      {{- include "churn-exporter.parties" $ | nindent 6 }}
      {{- if $alerts.rolloutLoop.enabled }}
      unless {{ include "churn-exporter.rollouts" $ | indent 6 | trim }}
      {{- end }}
    )
    {{- include "churn-exporter.withTeam" $ | nindent 4 }}
  {{- include "churn-exporter.writeAlertCommon" (list $ "ChurnFindingSustained" .) | nindent 2 }}
    summary: A write loop has not stopped.
    description: >-
      {{ $loop }}.{{ $fairness }}{{ $explanation }}
    {{- include "churn-exporter.uiLink" $ | nindent 4 }}
{{- end }}{{ end }}

{{- with $alerts.rolloutLoop }}{{ if .enabled }}
- alert: ChurnRolloutLoop
  expr: |-
    (
      {{- include "churn-exporter.parties" $ | nindent 6 }}
      and {{ include "churn-exporter.rollouts" $ | indent 6 | trim }}
    )
    {{- include "churn-exporter.withTeam" $ | nindent 4 }}
  {{- include "churn-exporter.writeAlertCommon" (list $ "ChurnRolloutLoop" .) | nindent 2 }}
    summary: A write loop keeps starting rollouts.
    description: >-
      {{ $loop }}. The writes touch a pod template, which starts rollouts.{{ $fairness }}{{ $explanation }}
    {{- include "churn-exporter.uiLink" $ | nindent 4 }}
{{- end }}{{ end }}

{{- with $alerts.infoFindings }}{{ if .enabled }}
- alert: ChurnInfoFindings
  expr: |-
    count by (cluster, controller, team) (
      group by (cluster, controller, team, id) (
        finding:churn_finding_info:held{severity="info"}
        {{- include "churn-exporter.withTeam" $ | nindent 8 }}
      )
    )
  {{- include "churn-exporter.writeAlertCommon" (list $ "ChurnInfoFindings" .) | nindent 2 }}
    summary: A controller has write loops that cost little.
    description: >-
      {{ $who }} has {{ `{{ $value }} slow {{ if eq $value 1.0 }}loop{{ else }}loops{{ end }}` }}, worth a bug report and no more.
      {{- include "churn-exporter.explanation" (list $ `cluster=%q, controller=%q, severity=%q` `$labels.cluster $labels.controller "info"` ` On {{ .Labels.resource }}.`) }}
    {{- with $.Values.rules.uiURL }}
    ui_url: >-
      {{ trimSuffix "/" . }}/?controller={{ `{{ urlquery $labels.controller }}` }}
    {{- end }}
{{- end }}{{ end }}

{{- with $alerts.storageGrowing }}{{ if .enabled }}
- alert: ChurnStorageGrowing
  expr: |-
    {{- include "churn-exporter.keepsGrowing" (list "group_resource:churn_stored_bytes:sum" (mul .megabytesPerHour 1000000)) | nindent 4 }}
    or
    {{- include "churn-exporter.keepsGrowing" (list "group_resource:churn_stored_objects:sum" .objectsPerHour) | nindent 4 }}
  {{- include "churn-exporter.writeAlertCommon" (list $ "ChurnStorageGrowing" .) | nindent 2 }}
    summary: A resource keeps taking more room in etcd.
    description: >-
      {{ $what }} keep growing.{{ include "churn-exporter.grower" $ }}
    {{- with $.Values.rules.uiURL }}
    ui_url: >-
      {{ trimSuffix "/" . }}/storage?resource={{ `{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}` }}
    {{- end }}
{{- end }}{{ end }}

{{- with $alerts.droppedWritesUnattributed }}{{ if .enabled }}
- alert: ChurnDroppedWritesUnattributed
  # The estimate is the difference of two rates, so on a busy resource a small
  # share of it is noise. Admission's counts can come in batches a minute late,
  # which hides up to a quarter of them. It is never sent Secrets or Leases.
  expr: |-
    group_resource:churn_dropped_writes_unattributed:rate5m{resource!~"secrets|leases"} > {{ .perSecond }}
    and
    group_resource:churn_dropped_writes_unattributed:rate5m > 0.1 * group_resource:churn_accepted_updates:rate5m
    and
    group_resource:churn_dropped_writes_unattributed:rate5m > group_resource:churn_dropped_writes_estimate:rate5m / 3
  {{- include "churn-exporter.writeAlertCommon" (list $ "ChurnDroppedWritesUnattributed" .) | nindent 2 }}
    summary: The API server drops many no-op writes, and their sender is not known.
    description: >-
      About {{ $rate }} writes a second to {{ $what }} change nothing and have no known sender.
      Turn admission on (admission.enabled=true), or check that it is sent these writes.
{{- end }}{{ end }}

{{- with $alerts.webhookFailing }}{{ if .enabled }}
{{- $webhook := printf `{%s, name=~"no-op-writes[.].+[.]svc"}` $.Values.rules.apiserverSelector }}
- alert: ChurnWebhookFailing
  # Only the API server can tell: the exporter never hears of a call that fails.
  # Counters that fall are left out for the same reason as in the estimate.
  # Kubernetes 1.38 renames _count to _total and serves both, so `or` takes one from each server.
  expr: |-
    sum by (cluster, name) (
      rate(apiserver_admission_webhook_fail_open_total{{ $webhook }}[10m])
      or
      rate(apiserver_admission_webhook_fail_open_count{{ $webhook }}[10m])
    )
    /
    sum by (cluster, name) (rate(apiserver_admission_webhook_request_total{{ $webhook }}[10m]))
    > 0.1
    unless on (cluster, name)
    resets(apiserver_admission_webhook_fail_open_total{{ $webhook }}[10m]) > 0
    unless on (cluster, name)
    resets(apiserver_admission_webhook_fail_open_count{{ $webhook }}[10m]) > 0
  {{- include "churn-exporter.alertCommon" (list $ "ChurnWebhookFailing" .) | nindent 2 }}
    summary: The API server's calls to churn-exporter's webhook fail.
    description: >-
      {{ `{{ humanizePercentage $value }} of the calls to {{ $labels.name }}` }} fail. Those writes succeed, but go uncounted and may each wait a second.
{{- end }}{{ end }}

{{- with $alerts.exporterDown }}{{ if .enabled }}
- alert: ChurnExporterDown
  expr: |-
    {{- if $own }}
    absent(churn_exporter_build_info{ {{- $own -}} })
    {{- else }}
    group by (cluster, job) (up{job="churn-exporter"} or max_over_time(churn_exporter_build_info[6h]))
    unless on (cluster, job)
    churn_exporter_build_info
    {{- end }}
  {{- include "churn-exporter.alertCommon" (list $ "ChurnExporterDown" .) | nindent 2 }}
    summary: churn-exporter is not being scraped.
    description: >-
      Prometheus gets no metrics from churn-exporter in job {{ `{{ $labels.job }}` }}, so write loops go unnoticed.
{{- end }}{{ end }}

{{- with $alerts.exporterWatchesNothing }}{{ if .enabled }}
- alert: ChurnExporterWatchesNothing
  # Until discovery has answered, there is no resource to report as failing.
  expr: |-
    group by (cluster, job, instance) (churn_exporter_build_info)
    unless on (cluster, job, instance)
    churn_exporter_resource_state{state="watching"} == 1
  {{- include "churn-exporter.alertCommon" (list $ "ChurnExporterWatchesNothing" .) | nindent 2 }}
    summary: churn-exporter runs, but watches no resource.
    description: >-
      churn-exporter at {{ `{{ $labels.instance }} in job {{ $labels.job }}` }} has no watch open, so write loops go unnoticed.
{{- end }}{{ end }}

{{- with $alerts.exporterResourceUnwatched }}{{ if .enabled }}
- alert: ChurnExporterResourceUnwatched
  # Without the state label, so that a watch that alternates between the two still fires.
  expr: |-
    group by (cluster, job, group, resource) (churn_exporter_resource_state{state=~"failing|syncing"} == 1)
  {{- include "churn-exporter.alertCommon" (list $ "ChurnExporterResourceUnwatched" .) | nindent 2 }}
    summary: churn-exporter cannot keep a watch open.
    description: >-
      churn-exporter in job {{ `{{ $labels.job }}` }} cannot list or watch {{ $what }}, so writes to them are not counted.
{{- end }}{{ end }}

{{- with $alerts.exporterGroupForbidden }}{{ if .enabled }}
- alert: ChurnExporterGroupForbidden
  {{- if not $own }}
  # An exporter that is forbidden most resources is a sidecar under its operator's account, and raises no alert.
  {{- end }}
  expr: |-
    count by (cluster, job, group) (
      {{- if $own }}
      churn_exporter_resource_state{ {{- $own }}, state="forbidden"}
      {{- else }}
      churn_exporter_resource_state{state="forbidden"}
      and on (cluster, job, instance)
      avg by (cluster, job, instance) (
        churn_exporter_resource_state{state="forbidden"} or 0 * churn_exporter_resource_state
      ) < 0.5
      {{- end }}
    )
  {{- include "churn-exporter.alertCommon" (list $ "ChurnExporterGroupForbidden" .) | nindent 2 }}
    summary: churn-exporter may not watch an API group.
    description: >-
      churn-exporter in job {{ `{{ $labels.job }}` }} may not watch {{ `{{ $value }}` }} of the resources in
      {{ `{{ with $labels.group }}{{ . }}{{ else }}the core group{{ end }}` }}. If the group is new, upgrading the Helm release grants it.
{{- end }}{{ end }}

{{- with $alerts.exporterConfigRefused }}{{ if .enabled }}
- alert: ChurnExporterConfigRefused
  expr: |-
    min by (cluster, job) (churn_exporter_config_last_reload_successful) == 0
  {{- include "churn-exporter.alertCommon" (list $ "ChurnExporterConfigRefused" .) | nindent 2 }}
    summary: churn-exporter has refused its configuration.
    description: >-
      churn-exporter in job {{ `{{ $labels.job }}` }} still uses its last good configuration, and will not start again until the new one is corrected.
{{- end }}{{ end }}

{{- with $alerts.exporterDataShed }}{{ if .enabled }}
- alert: ChurnExporterDataShed
  expr: |-
    sum by (cluster, job, reason) (rate(churn_exporter_shed_total[10m])) > 0
  {{- include "churn-exporter.alertCommon" (list $ "ChurnExporterDataShed" .) | nindent 2 }}
    summary: churn-exporter keeps discarding writes before counting them.
    description: >-
      churn-exporter in job {{ `{{ $labels.job }}` }} keeps discarding writes (reason: {{ `{{ $labels.reason }}` }}), so its rates are too low.
{{- end }}{{ end }}

{{- with $alerts.exporterMemoryShort }}{{ if .enabled }}
- alert: ChurnExporterMemoryShort
  expr: |-
    max by (cluster, job) (churn_exporter_objects_given_up) > 0
  {{- include "churn-exporter.alertCommon" (list $ "ChurnExporterMemoryShort" .) | nindent 2 }}
    summary: churn-exporter has too little memory to compare every write.
    description: >-
      churn-exporter in job {{ `{{ $labels.job }}` }} has evicted the contents of {{ `{{ $value }}` }} objects to stay under its memory limit, so a loop on them may go unnoticed.
{{- end }}{{ end }}
{{- end -}}
