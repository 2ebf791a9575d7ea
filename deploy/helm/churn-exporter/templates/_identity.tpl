{{/* The recording rules that say whose a loop is. They come after those of the rates and the findings. */}}
{{- define "churn-exporter.teamRules" -}}
{{- $namespace := include "churn-exporter.namespaceLabel" . -}}
{{- $key := print "cluster, " $namespace ", controller" -}}
# A team is held while the exporter restarts, since an alert starts over when a label changes.
{{- range $level, $label := dict "controller" "controller" "namespace" $namespace }}
- record: {{ $level }}:churn_team:held
  expr: |-
    topk by (cluster, {{ $label }}) (1,
      group by (cluster, {{ $label }}, team) (
        churn_{{ $level }}_info{team!=""}
        or on (cluster, {{ $label }})
        last_over_time(churn_{{ $level }}_info{team!=""}[5m])
      )
    )
{{- end }}
- record: controller_namespace:churn_writers:group
  expr: |-
    group by ({{ $key }}) (controller_namespace_resource:churn_writes:rate5m or finding:churn_finding_info:held)
# Every writer has a row, with or without a team, so that a join with it loses none.
- record: controller_namespace:churn_team:group
  expr: |-
    controller_namespace:churn_writers:group * on (cluster, controller) group_left (team) controller:churn_team:held
    or ignoring (team)
    controller_namespace:churn_writers:group * on (cluster, {{ $namespace }}) group_left (team) namespace:churn_team:held
    or ignoring (team)
    controller_namespace:churn_writers:group
{{- end -}}

{{/* Takes $, and follows an expression in parentheses. After Prometheus restarts, a writer may have two rows for a while. */}}
{{- define "churn-exporter.withTeam" -}}
{{- $key := print "cluster, " (include "churn-exporter.namespaceLabel" .) ", controller" -}}
* on ({{ $key }}) group_left (team)
topk by ({{ $key }}) (1, controller_namespace:churn_team:group)
{{- end -}}

{{/*
Admission may know a writer only by its service account, while a sidecar's tap reports the same loop under the writer's name.
This takes a regular expression for patterns, and gives the loops that have been reported so, with the account as their controller.
*/}}
{{- define "churn-exporter.namedElsewhere" -}}
label_replace(last_over_time(churn_finding_account_info{pattern=~{{ quote . }}}[3m]), "controller", "$1", "account", "(.+)")
{{- end -}}
