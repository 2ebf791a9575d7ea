# Tests of the team label, and of two exporters that see one loop. Run as rules_test.yaml is.
rule_files: [rules.yaml]
evaluation_interval: 1m
group_eval_order: [churn-exporter.records, churn-exporter.alerts]

tests:
  - name: the team is the controller's, or else the namespace's, and a writer without one keeps its alerts
    interval: 1m
    input_series:
      - series: churn_controller_info{job="a", controller="keda", display_name="KEDA", team="scaling"}
        values: 1x70
      # A sidecar with another configuration names it too, without a team.
      - series: churn_controller_info{job="sidecar", controller="keda", display_name="keda"}
        values: 1x70
      # The exporter restarts.
      - series: churn_namespace_info{job="a", instance="old", namespace="shop", team="checkout"}
        values: 1x20 stale
      - series: churn_namespace_info{job="a", instance="new", namespace="shop", team="checkout"}
        values: _x23 1x47
      - series: churn_finding_info{job="a", resource="configmaps", namespace="shop", controller="keda", pattern="timestamp-loop", id="1", severity="warning"}
        values: 1x70
      - series: churn_finding_info{job="a", resource="configmaps", namespace="shop", controller="manager", pattern="timestamp-loop", id="2", severity="warning"}
        values: 1x70
      - series: churn_finding_info{job="a", resource="configmaps", namespace="mail", controller="manager", pattern="timestamp-loop", id="3", severity="warning"}
        values: 1x70
      - series: churn_finding_info{job="a", resource="nodes", controller="manager", pattern="timestamp-loop", id="4", severity="warning"}
        values: 1x70
      - series: churn_writes_total{job="a", resource="services", namespace="shop", controller="resender", class="no-op", cause="identical"}
        values: 600+120x70
      - series: churn_writes_total{job="a", resource="services", namespace="mail", controller="resender", class="no-op", cause="identical"}
        values: 600+120x70
    promql_expr_test:
      - eval_time: 35m
        expr: count by (controller, namespace, team) (ALERTS{alertstate="firing", alertname=~"ChurnFindingSustained|ChurnNoOpWritesHigh"})
        exp_samples:
          - {labels: '{controller="keda", namespace="shop", team="scaling"}', value: 1}
          - {labels: '{controller="manager", namespace="shop", team="checkout"}', value: 1}
          - {labels: '{controller="manager", namespace="mail"}', value: 1}
          - {labels: '{controller="manager"}', value: 1}
          - {labels: '{controller="resender", namespace="shop", team="checkout"}', value: 1}
          - {labels: '{controller="resender", namespace="mail"}', value: 1}
      # No alert lost its team during the restart.
      - eval_time: 35m
        expr: count_over_time(ALERTS{namespace="shop", team=""}[35m])
        exp_samples: []

  - name: two exporters that disagree on a team do not break the join
    interval: 1m
    input_series:
      - series: churn_controller_info{job="a", controller="keda", team="scaling"}
        values: 1x40
      - series: churn_controller_info{job="b", controller="keda", team="platform"}
        values: 1x40
      - series: churn_finding_info{job="a", resource="configmaps", namespace="shop", controller="keda", pattern="timestamp-loop", id="1", severity="warning"}
        values: 1x40
    promql_expr_test:
      - eval_time: 35m
        expr: count(ALERTS{alertstate="firing", alertname="ChurnFindingSustained", team!=""})
        exp_samples: [{labels: "{}", value: 1}]

  - name: a loop that a sidecar reports by name has no second alert under its account, and the account's other loop has its own
    interval: 1m
    input_series:
      - series: churn_finding_info{job="sidecar", resource="configmaps", namespace="shop", controller="manager", pattern="no-op-loop", id="1", severity="warning"}
        values: 1x40
      - series: churn_finding_account_info{job="sidecar", resource="configmaps", namespace="shop", controller="manager", pattern="no-op-loop", id="1", account="sa:qa/opa"}
        values: 1x40
      - series: churn_writes_total{job="sidecar", resource="configmaps", namespace="shop", controller="manager", class="no-op", cause="identical"}
        values: 600+120x40
      - series: churn_finding_info{job="a", resource="configmaps", namespace="shop", controller="sa:qa/opa", pattern="no-op-loop", id="2", severity="warning"}
        values: 1x40
      - series: churn_writes_total{job="a", resource="configmaps", namespace="shop", controller="sa:qa/opa", class="no-op", cause="identical"}
        values: 600+120x40
      - series: churn_finding_info{job="a", resource="configmaps", namespace="mail", controller="sa:qa/opa", pattern="no-op-loop", id="3", severity="warning"}
        values: 1x40
    promql_expr_test:
      - eval_time: 35m
        expr: count by (alertname, controller, namespace) (ALERTS{alertstate="firing", controller!=""})
        exp_samples:
          - {labels: '{alertname="ChurnFindingSustained", controller="manager", namespace="shop"}', value: 1}
          - {labels: '{alertname="ChurnNoOpWritesHigh", controller="manager", namespace="shop"}', value: 1}
          - {labels: '{alertname="ChurnFindingSustained", controller="sa:qa/opa", namespace="mail"}', value: 1}
