# For the rules that TestRulesFollowTheirValues renders.
rule_files: [rules.yaml]
evaluation_interval: 1m
group_eval_order: [churn-exporter.records, churn-exporter.alerts]

tests:
  - name: with its job known, the release is down whatever else is up, and for good
    interval: 1m
    input_series:
      - series: churn_exporter_build_info{job="churn-exporter", namespace="churn", instance="a"}
        values: 1+0x4 stale
      - series: churn_exporter_build_info{job="churn-exporter", namespace="another", instance="b"}
        values: 1+0x500
    alert_rule_test:
      - {eval_time: 19m, alertname: ChurnExporterDown}
      - eval_time: 20m
        alertname: ChurnExporterDown
        exp_alerts: &down
          - exp_labels: {severity: warning, team: platform, job: churn-exporter, namespace: churn}
            exp_annotations:
              summary: churn-exporter is not being scraped.
              description: Prometheus gets no metrics from churn-exporter in job churn-exporter, so write loops go unnoticed.
              runbook_url: https://example.com/books/ChurnExporterDown.md
      - {eval_time: 8h, alertname: ChurnExporterDown, exp_alerts: *down}

  - name: with its job known, the release is reported even if most resources are forbidden
    interval: 1m
    input_series:
      - series: churn_exporter_resource_state{job="churn-exporter", namespace="churn", instance="a", resource="pods", state="forbidden"}
        values: 1+0x70
      - series: churn_exporter_resource_state{job="sidecar", namespace="shop", instance="b", resource="pods", state="forbidden"}
        values: 1+0x70
    alert_rule_test:
      - {eval_time: 59m, alertname: ChurnExporterGroupForbidden}
      - eval_time: 60m
        alertname: ChurnExporterGroupForbidden
        exp_alerts:
          - exp_labels: {severity: info, team: platform, job: churn-exporter}
            exp_annotations:
              summary: churn-exporter may not watch an API group.
              description: churn-exporter in job churn-exporter may not watch 1 of the resources in the core group. If the group is new, upgrading the Helm release grants it.
              runbook_url: https://example.com/books/ChurnExporterGroupForbidden.md

  - name: threshold, duration, severity and the need for a finding are values
    interval: 1m
    input_series:
      - series: churn_writes_total{resource="nodes", controller="poller", class="timestamp-only", cause="timestamp"}
        values: 600+30x20
      - series: churn_writes_total{resource="nodes", controller="slower", class="timestamp-only", cause="timestamp"}
        values: 600+3x20
    alert_rule_test:
      - {eval_time: 5m, alertname: ChurnTimestampWritesHigh}
      - eval_time: 6m
        alertname: ChurnTimestampWritesHigh
        exp_alerts:
          - exp_labels: {severity: critical, team: platform, resource: nodes, controller: poller}
            exp_annotations:
              summary: A controller keeps rewriting timestamps.
              description: poller sends 0.5 writes a second that change only timestamps to nodes.
              runbook_url: https://example.com/books/ChurnTimestampWritesHigh.md

  - name: with the rollout alert off, its findings fall to the general one
    interval: 1m
    input_series:
      - series: churn_finding_info{resource="a", controller="shuffler", pattern="reorder-loop", id="f9", severity="warning", fix="Stop it."}
        values: 1+0x40
      - series: churn_rollout_findings{resource="a", controller="shuffler", pattern="reorder-loop"}
        values: 1+0x40
    alert_rule_test:
      - {eval_time: 30m, alertname: ChurnRolloutLoop}
      - eval_time: 30m
        alertname: ChurnFindingSustained
        exp_alerts:
          - exp_labels: {severity: warning, team: platform, resource: a, controller: shuffler, pattern: reorder-loop}
            exp_annotations:
              summary: A write loop has not stopped.
              description: "shuffler keeps writing in a reorder-loop pattern to a. Fix: Stop it."
              runbook_url: https://example.com/books/ChurnFindingSustained.md
