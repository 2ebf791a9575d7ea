# Run with `promtool test rules rules_test.yaml`. Samples are a minute apart, so
# "0+120x60" is 2 writes a second for an hour. A rate first exists at 1m.
rule_files: [rules.yaml]
evaluation_interval: 1m
group_eval_order: [churn-exporter.records, churn-exporter.alerts]

tests:
  - name: no-op writes are summed over causes, and only the fast writer is named
    interval: 1m
    input_series:
      - series: churn_writes_total{job="a", instance="a", group="apps", resource="deployments", namespace="shop", controller="sa:shop/operator", class="no-op", cause="identical"}
        values: 600+45x30
      - series: churn_writes_total{job="a", instance="a", group="apps", resource="deployments", namespace="shop", controller="sa:shop/operator", class="no-op", cause="reorder"}
        values: 600+45x30
      # Busier, and every write is real.
      - series: churn_writes_total{job="a", instance="a", group="apps", resource="deployments", namespace="shop", controller="kube-controller-manager", class="real", cause="change"}
        values: 600+600x30
      # 0.75 a second, seen by two exporters. Their sum would cross the threshold.
      - series: churn_writes_total{job="a", instance="a", resource="configmaps", namespace="shop", controller="slow", class="no-op", cause="bookkeeping"}
        values: 600+45x30
      - series: churn_writes_total{job="sidecar", instance="b", resource="configmaps", namespace="shop", controller="slow", class="no-op", cause="bookkeeping"}
        values: 600+45x30
      # One large burst, as when an operator restarts.
      - series: churn_writes_total{job="a", instance="a", resource="services", namespace="shop", controller="restarted", class="no-op", cause="identical"}
        values: 1 50000+0x30
    alert_rule_test:
      # The rate passes 1 once the series covers most of the window, at 3m.
      - {eval_time: 17m, alertname: ChurnNoOpWritesHigh}
      - eval_time: 18m
        alertname: ChurnNoOpWritesHigh
        exp_alerts:
          - exp_labels: {severity: warning, group: apps, resource: deployments, namespace: shop, controller: "sa:shop/operator"}
            exp_annotations:
              summary: A controller keeps sending writes that change nothing.
              description: sa:shop/operator sends 1.5 writes a second that change nothing to deployments.apps in namespace shop.
              runbook_url: docs/runbooks/ChurnNoOpWritesHigh.md
              ui_url: http://127.0.0.1:9781/?resource=deployments.apps&namespace=shop&controller=sa%3Ashop%2Foperator

  - name: a new series' first writes are in its rate, and an old series that is first scraped makes no burst
    interval: 1m
    input_series:
      # A running exporter sees a burst of 600 writes by a new writer.
      - series: churn_exporter_build_info{instance="running"}
        values: 1+0x20
      - series: process_start_time_seconds{instance="running"}
        values: -9000+0x20
      - series: churn_writes_total{instance="running", controller="new"}
        values: _x10 600+0x10
      # An exporter starts, and sees the same before its first scrape.
      - series: churn_exporter_build_info{instance="started"}
        values: _x10 1+0x10
      - series: process_start_time_seconds{instance="started"}
        values: _x10 570+0x10
      - series: churn_writes_total{instance="started", controller="early"}
        values: _x10 600+0x10
      # Prometheus finds an exporter that has been counting for hours.
      - series: churn_exporter_build_info{instance="found"}
        values: _x10 1+0x10
      - series: process_start_time_seconds{instance="found"}
        values: _x10 -9000+0x10
      - series: churn_writes_total{instance="found", controller="old"}
        values: _x10 600+0x10
    promql_expr_test:
      - expr: controller_namespace_resource:churn_writes:rate5m + 0
        eval_time: 14m
        exp_samples:
          - {labels: '{controller="new"}', value: 2}
          - {labels: '{controller="early"}', value: 2}
          - {labels: '{controller="old"}', value: 0}
      - expr: max(controller_namespace_resource:churn_writes:rate5m)
        eval_time: 15m
        exp_samples: [{labels: '{}', value: 0}]

  - name: Kubernetes' own controllers are named for their own loop, not for an echo
    interval: 1m
    input_series:
      - series: churn_writes_total{group="apps", resource="replicasets", namespace="shop", controller="sa:kube-system/replicaset-controller", class="no-op", cause="identical"}
        values: 0+600x30
      - series: churn_writes_total{resource="nodes", controller="kubelet", class="no-op", cause="reorder"}
        values: 0+600x30
      - series: churn_finding_info{resource="nodes", controller="kubelet", pattern="reorder-loop", id="f1", severity="warning", fix="Stop it."}
        values: 1+0x30
    alert_rule_test:
      - eval_time: 20m
        alertname: ChurnNoOpWritesHigh
        exp_alerts:
          - exp_labels: {severity: warning, resource: nodes, controller: kubelet}
            exp_annotations:
              summary: A controller keeps sending writes that change nothing.
              description: >-
                kubelet sends 10.0 writes a second that change nothing to nodes. Fix: Stop it. http://127.0.0.1:9781/findings/f1?controller=kubelet
              runbook_url: docs/runbooks/ChurnNoOpWritesHigh.md
              ui_url: http://127.0.0.1:9781/?resource=nodes&controller=kubelet

  - name: placeholders are never presented as a controller or a namespace
    interval: 1m
    input_series:
      - series: churn_writes_total{resource="nodes", controller="_unknown", class="no-op", cause="bookkeeping"}
        values: 0+600x30
      - series: churn_writes_total{resource="pods", namespace="_other", controller="_other", class="no-op", cause="identical"}
        values: 0+600x30
      - series: churn_writes_total{group="_other", resource="_other", namespace="_other", controller="_other", class="no-op", cause="identical"}
        values: 0+600x30
    alert_rule_test:
      - eval_time: 20m
        alertname: ChurnNoOpWritesHigh
        exp_alerts:
          - exp_labels: {severity: warning, resource: nodes, controller: _unknown}
            exp_annotations:
              summary: A controller keeps sending writes that change nothing.
              description: An unidentified writer sends 10.0 writes a second that change nothing to nodes.
              runbook_url: docs/runbooks/ChurnNoOpWritesHigh.md
              ui_url: http://127.0.0.1:9781/?resource=nodes&controller=_unknown
          - exp_labels: {severity: warning, resource: pods, namespace: _other, controller: _other}
            exp_annotations:
              summary: A controller keeps sending writes that change nothing.
              description: A writer past the series limit sends 10.0 writes a second that change nothing to pods in namespaces past the series limit.
              runbook_url: docs/runbooks/ChurnNoOpWritesHigh.md
              ui_url: http://127.0.0.1:9781/?resource=pods
          - exp_labels: {severity: warning, group: _other, resource: _other, namespace: _other, controller: _other}
            exp_annotations:
              summary: A controller keeps sending writes that change nothing.
              description: A writer past the series limit sends 10.0 writes a second that change nothing to resources past the series limit in namespaces past the series limit.
              runbook_url: docs/runbooks/ChurnNoOpWritesHigh.md
              ui_url: http://127.0.0.1:9781/?resource=_other

  - name: a timestamp loop fires, and heartbeats and routine polling do not
    interval: 1m
    input_series:
      - series: churn_writes_total{group="a.io", resource="reports", namespace="infra", controller="restamper", class="timestamp-only", cause="timestamp"}
        values: 0+1200x30
      - series: churn_finding_info{group="a.io", resource="reports", namespace="infra", controller="restamper", pattern="timestamp-loop", id="f2", severity="warning", fix="Stop it."}
        values: 1+0x30
      # Even with a finding, heartbeats do not count toward the rate.
      - series: churn_writes_total{group="coordination.k8s.io", resource="leases", namespace="kube-node-lease", controller="kubelet", class="timestamp-only", cause="heartbeat"}
        values: 0+30000x30
      - series: churn_finding_info{group="coordination.k8s.io", resource="leases", namespace="kube-node-lease", controller="kubelet", pattern="timestamp-loop", id="f3", severity="warning", fix="Stop it."}
        values: 1+0x30
      # 900 applications, each polled every three minutes.
      - series: churn_writes_total{group="argoproj.io", resource="applications", namespace="argocd", controller="argocd-application-controller", class="timestamp-only", cause="timestamp"}
        values: 0+300x30
    alert_rule_test:
      - {eval_time: 15m, alertname: ChurnTimestampWritesHigh}
      - eval_time: 16m
        alertname: ChurnTimestampWritesHigh
        exp_alerts:
          - exp_labels: {severity: warning, group: a.io, resource: reports, namespace: infra, controller: restamper}
            exp_annotations:
              summary: A controller keeps rewriting timestamps.
              description: >-
                restamper sends 20.0 writes a second that change only timestamps to reports.a.io in namespace infra. Fix: Stop it. http://127.0.0.1:9781/findings/f2?controller=restamper
              runbook_url: docs/runbooks/ChurnTimestampWritesHigh.md
              ui_url: http://127.0.0.1:9781/?resource=reports.a.io&namespace=infra&controller=restamper

  - name: each lasting finding raises one alert, and the restoring party none
    interval: 1m
    input_series:
      - series: churn_finding_info{resource="configmaps", namespace="shop", controller="flipper", pattern="flip-flop", id="f4", severity="warning", fix="Stop it."}
        values: 1+0x40
      - series: churn_findings{group="apps", resource="deployments", namespace="shop", controller="shuffler", pattern="reorder-loop"}
        values: 1+0x40
      - series: churn_exporter_build_info
        values: 1+0x40
      - series: process_start_time_seconds
        values: -9000+0x40
      - series: churn_finding_info{resource="configmaps", namespace="shop", controller="brief", pattern="flip-flop", id="f5", severity="warning", fix="Stop it."}
        values: 1+0x20 stale
      - series: churn_finding_info{group="apps", resource="deployments", namespace="shop", controller="dropper", pattern="fight", id="f6", severity="warning", fix="Stop it."}
        values: 1+0x40
      - series: churn_finding_info{group="apps", resource="deployments", namespace="shop", controller="kube-controller-manager", pattern="fight", id="f7", severity="warning", fix="Stop it."}
        values: 1+0x40
      - series: churn_finding_info{group="apps", resource="deployments", namespace="shop", controller="shuffler", pattern="reorder-loop", id="f8", severity="warning", fix="Stop it."}
        values: 1+0x40
      - series: churn_rollout_findings{group="apps", resource="deployments", namespace="shop", controller="shuffler", pattern="reorder-loop"}
        values: 1+0x40
    alert_rule_test:
      - {eval_time: 29m, alertname: ChurnFindingSustained}
      - eval_time: 30m
        alertname: ChurnFindingSustained
        exp_alerts:
          - exp_labels: {severity: warning, resource: configmaps, namespace: shop, controller: flipper, pattern: flip-flop}
            exp_annotations:
              summary: A write loop has not stopped.
              description: >-
                flipper keeps writing in a flip-flop pattern to configmaps in namespace shop. Fix: Stop it. http://127.0.0.1:9781/findings/f4?controller=flipper
              runbook_url: docs/runbooks/ChurnFindingSustained.md
              ui_url: http://127.0.0.1:9781/?resource=configmaps&namespace=shop&controller=flipper
          - exp_labels: {severity: warning, group: apps, resource: deployments, namespace: shop, controller: dropper, pattern: fight}
            exp_annotations:
              summary: A write loop has not stopped.
              description: >-
                dropper is one party to a fight over deployments.apps in namespace shop. It may only be restoring what another party undoes. Fix: Stop it. http://127.0.0.1:9781/findings/f6?controller=dropper
              runbook_url: docs/runbooks/ChurnFindingSustained.md
              ui_url: http://127.0.0.1:9781/?resource=deployments.apps&namespace=shop&controller=dropper
      - {eval_time: 14m, alertname: ChurnRolloutLoop}
      - eval_time: 15m
        alertname: ChurnRolloutLoop
        exp_alerts:
          - exp_labels: {severity: warning, group: apps, resource: deployments, namespace: shop, controller: shuffler, pattern: reorder-loop}
            exp_annotations:
              summary: A write loop keeps starting rollouts.
              description: >-
                shuffler keeps writing in a reorder-loop pattern to deployments.apps in namespace shop. The writes touch a pod template, which starts rollouts. Fix: Stop it. http://127.0.0.1:9781/findings/f8?controller=shuffler
              runbook_url: docs/runbooks/ChurnRolloutLoop.md
              ui_url: http://127.0.0.1:9781/?resource=deployments.apps&namespace=shop&controller=shuffler

  - name: a warning says the field, the harm and the fix, and info findings make one alert for their controller
    interval: 1m
    input_series:
      - series: churn_exporter_build_info{job="a", instance="a"}
        values: 1+0x40
      - series: process_start_time_seconds{job="a", instance="a"}
        values: -9000+0x40
      - series: churn_finding_info{job="a", group="a.io", resource="reports", namespace="infra", pattern="timestamp-loop", instance="a", controller="stamper", id="f1", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: 1+0x40
      - series: churn_findings{job="a", group="a.io", resource="reports", namespace="infra", pattern="timestamp-loop", instance="a", controller="stamper"}
        values: 1+0x40
      - series: churn_finding_restarts_pods{job="a", instance="a", id="f1"}
        values: 1+0x40
      - series: churn_finding_info{job="a", resource="services", namespace="a", pattern="no-op-loop", instance="a", controller="poller", id="f2", path="", severity="info", drive="self", fix="Stop it."}
        values: 1+0x40
      - series: churn_findings{job="a", resource="services", namespace="a", pattern="no-op-loop", instance="a", controller="poller"}
        values: 1+0x40
      - series: churn_finding_info{job="a", resource="services", namespace="b", pattern="no-op-loop", instance="a", controller="poller", id="f3", path="", severity="info", drive="self", fix="Stop it."}
        values: 1+0x40
      - series: churn_findings{job="a", resource="services", namespace="b", pattern="no-op-loop", instance="a", controller="poller"}
        values: 1+0x40
      - series: churn_finding_restarts_pods{job="a", instance="a", id="f2"}
        values: 0+0x40
      - series: churn_rollout_findings{job="a", resource="services", namespace="b", pattern="no-op-loop", instance="a", controller="poller"}
        values: 1+0x40
    alert_rule_test:
      - eval_time: 30m
        alertname: ChurnFindingSustained
        exp_alerts:
          - exp_labels: {severity: warning, group: a.io, resource: reports, namespace: infra, controller: stamper, pattern: timestamp-loop}
            exp_annotations:
              summary: A write loop has not stopped.
              description: "stamper keeps writing in a timestamp-loop pattern to reports.a.io in namespace infra. Field: status.at. Pods restart. Fix: Stop it. http://127.0.0.1:9781/findings/f1?controller=stamper"
              runbook_url: docs/runbooks/ChurnFindingSustained.md
              ui_url: http://127.0.0.1:9781/?resource=reports.a.io&namespace=infra&controller=stamper
      - {eval_time: 30m, alertname: ChurnRolloutLoop}
      - {eval_time: 29m, alertname: ChurnInfoFindings}
      - eval_time: 30m
        alertname: ChurnInfoFindings
        exp_alerts:
          - exp_labels: {severity: info, controller: poller}
            exp_annotations:
              summary: A controller has write loops that cost little.
              description: >-
                poller has 2 slow loops, worth a bug report and no more.
                On services. No pods restart. Fix: Stop it. http://127.0.0.1:9781/findings/f2?controller=poller
                On services. Fix: Stop it. http://127.0.0.1:9781/findings/f3?controller=poller
              runbook_url: docs/runbooks/ChurnInfoFindings.md
              ui_url: http://127.0.0.1:9781/?controller=poller

  # The first exporter goes at 41m, and its successor is up at 43m.
  - name: a finding's alert outlives a restart, whether it is pending or firing
    interval: 1m
    input_series:
      # The successor finds it in the past.
      - series: churn_finding_info{job="a", resource="reports", namespace="infra", pattern="timestamp-loop", instance="a", controller="stored", id="f1", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: 1+0x40 stale
      - series: churn_finding_info{job="a", resource="reports", namespace="infra", pattern="timestamp-loop", instance="b", controller="stored", id="f1", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: _x43 1+0x30
      # It has been pending since 20m.
      - series: churn_finding_info{job="a", resource="reports", namespace="infra", pattern="timestamp-loop", instance="a", controller="pending", id="f2", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: _x20 1+0x20 stale
      - series: churn_finding_info{job="a", resource="reports", namespace="infra", pattern="timestamp-loop", instance="b", controller="pending", id="f2", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: _x43 1+0x30
      # Its writes are dropped, so the successor has to see them live.
      - series: churn_finding_info{job="a", resource="reports", namespace="infra", pattern="timestamp-loop", instance="a", controller="dropped", id="f3", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: 1+0x40 stale
      - series: churn_finding_info{job="a", resource="reports", namespace="infra", pattern="timestamp-loop", instance="b", controller="dropped", id="f3", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: _x51 1+0x22
      # It stops during the restart.
      - series: churn_finding_info{job="a", resource="reports", namespace="infra", pattern="timestamp-loop", instance="a", controller="fixed", id="f4", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: 1+0x40 stale
      # It clears after 25m, and being held must not make it fire.
      - series: churn_finding_info{job="a", resource="reports", namespace="infra", pattern="timestamp-loop", instance="a", controller="brief", id="f5", path="status.at", severity="warning", drive="self", fix="Stop it."}
        values: 1+0x25 stale
    promql_expr_test:
      - expr: count by (controller) (ALERTS{alertname="ChurnFindingSustained", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{controller="stored"}', value: 1}
          - {labels: '{controller="dropped"}', value: 1}
          - {labels: '{controller="fixed"}', value: 1}
      - expr: count by (controller) (ALERTS{alertname="ChurnFindingSustained", alertstate="firing"})
        eval_time: 49m
        exp_samples:
          - {labels: '{controller="stored"}', value: 1}
          - {labels: '{controller="dropped"}', value: 1}
          - {labels: '{controller="fixed"}', value: 1}
      - expr: count by (controller) (ALERTS{alertname="ChurnFindingSustained", alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{controller="stored"}', value: 1}
          - {labels: '{controller="pending"}', value: 1}
          - {labels: '{controller="dropped"}', value: 1}
          - {labels: '{controller="fixed"}', value: 1}
      - expr: count by (controller) (ALERTS{alertname="ChurnFindingSustained", alertstate="firing"})
        eval_time: 55m
        exp_samples:
          - {labels: '{controller="stored"}', value: 1}
          - {labels: '{controller="pending"}', value: 1}
          - {labels: '{controller="dropped"}', value: 1}

  - name: a rate's alert outlives a restart, and ends if an entry covers enough of the writes
    interval: 1m
    input_series:
      - series: churn_exporter_build_info{job="a", instance="a"}
        values: 1+0x30 stale
      - series: process_start_time_seconds{job="a", instance="a"}
        values: -9000+0x30 stale
      - series: churn_exporter_build_info{job="a", instance="b"}
        values: _x33 1+0x30
      - series: process_start_time_seconds{job="a", instance="b"}
        values: _x33 1950+0x30
      - series: churn_writes_total{job="a", resource="services", namespace="shop", class="no-op", instance="a", controller="looper", cause="identical"}
        values: 0+90x30 stale
      - series: churn_writes_total{job="a", resource="services", namespace="shop", class="no-op", instance="b", controller="looper", cause="identical"}
        values: _x33 0+90x30
      - series: churn_writes_total{job="a", resource="services", namespace="shop", class="no-op", instance="a", controller="accepted", cause="identical"}
        values: 0+90x30 stale
      - series: churn_writes_total{job="a", resource="services", namespace="shop", class="no-op", instance="b", controller="accepted", cause="identical"}
        values: _x33 0+90x30
      - series: churn_writes_total{job="a", resource="services", namespace="shop", class="no-op", instance="a", controller="partly", cause="identical"}
        values: 0+90x30 stale
      - series: churn_writes_total{job="a", resource="services", namespace="shop", class="no-op", instance="b", controller="partly", cause="identical"}
        values: _x33 0+90x30
      - series: churn_writes_total{job="a", resource="services", namespace="shop", class="no-op", instance="a", controller="fixed", cause="identical"}
        values: 0+90x30 stale
      - series: churn_expected_writes_ratio{job="a", resource="services", namespace="shop", class="no-op", instance="b", controller="accepted"}
        values: _x36 1+0x27
      - series: churn_expected_writes_ratio{job="a", resource="services", namespace="shop", class="no-op", instance="b", controller="partly"}
        values: _x40 0.1+0x23
    promql_expr_test:
      - expr: count by (controller) (ALERTS{alertname="ChurnNoOpWritesHigh", alertstate="firing"})
        eval_time: 37m
        exp_samples:
          - {labels: '{controller="looper"}', value: 1}
          - {labels: '{controller="accepted"}', value: 1}
          - {labels: '{controller="partly"}', value: 1}
          - {labels: '{controller="fixed"}', value: 1}
      - expr: count by (controller) (ALERTS{alertname="ChurnNoOpWritesHigh", alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{controller="looper"}', value: 1}
          - {labels: '{controller="partly"}', value: 1}

  - name: the wasted share is between 0 and 1, and leaves out heartbeats and idle controllers
    interval: 1m
    input_series:
      - series: churn_writes_total{resource="a", controller="mixed", class="no-op", cause="identical"}
        values: 0+480x10
      - series: churn_writes_total{resource="a", controller="mixed", class="real", cause="change"}
        values: 0+60x10
      - series: churn_writes_total{resource="b", controller="mixed", class="metadata-only", cause="change"}
        values: 0+60x10
      - series: churn_writes_total{resource="a", controller="pure", class="no-op", cause="identical"}
        values: 0+60x10
      - series: churn_writes_total{resource="pods", controller="kubelet", class="real", cause="change"}
        values: 0+60x10
      - series: churn_writes_total{resource="leases", controller="kubelet", class="timestamp-only", cause="heartbeat"}
        values: 0+6000x10
      - series: churn_writes_total{resource="a", controller="idle", class="real", cause="change"}
        values: 7+0x10
    promql_expr_test:
      - expr: round(100 * controller:churn_wasted_writes:ratio_rate5m)
        eval_time: 10m
        exp_samples:
          - {labels: '{controller="mixed"}', value: 80}
          - {labels: '{controller="pure"}', value: 100}
          - {labels: '{controller="kubelet"}', value: 0}

  - name: steady growth names its creator, and a step, a sawtooth or mere turnover is none
    interval: 1m
    input_series:
      - series: churn_stored_bytes{resource="configmaps", namespace="shop"}
        values: 0+1000000x120
      - series: churn_created_bytes_total{resource="configmaps", namespace="shop", controller="piler"}
        values: 0+1000000x120
      # Larger, and busier, but it deletes all that it creates.
      - series: churn_stored_bytes{resource="configmaps", namespace="ci"}
        values: 100000000+0x120
      - series: churn_created_bytes_total{resource="configmaps", namespace="ci", controller="runner"}
        values: 0+9000000x120
      # Objects that get larger, outside any namespace.
      - series: churn_stored_bytes{group="a.io", resource="reports"}
        values: 0+500000x120
      # Many tiny objects.
      - series: churn_exporter_objects{resource="tokens"}
        values: 1+20x120
      - series: churn_stored_bytes{resource="tokens", namespace="_other"}
        values: 0+1000x120
      - series: churn_created_bytes_total{resource="tokens", namespace="team-7", controller="issuer"}
        values: 0+1000x120
      - series: churn_stored_bytes{resource="installed"}
        values: 1000+0x20 900000000+0x100
      - series: churn_stored_bytes{resource="collected"}
        values: 0+9000000x29 0+9000000x29 0+9000000x29 0+9000000x30
      - series: churn_stored_bytes{resource="slow"}
        values: 0+300000x120
    alert_rule_test:
      # The older window's floor has risen by a quarter of an hour's threshold at 35m.
      - {eval_time: 64m, alertname: ChurnStorageGrowing}
      - eval_time: 110m
        alertname: ChurnStorageGrowing
        exp_alerts:
          - exp_labels: {severity: warning, resource: configmaps}
            exp_annotations:
              summary: A resource keeps taking more room in etcd.
              description: configmaps keep growing. They take 210MB as JSON. They grow the most in namespace shop. piler creates the most there.
              runbook_url: docs/runbooks/ChurnStorageGrowing.md
              ui_url: http://127.0.0.1:9781/storage?resource=configmaps
          - exp_labels: {severity: warning, group: a.io, resource: reports}
            exp_annotations:
              summary: A resource keeps taking more room in etcd.
              description: reports.a.io keep growing. They take 55MB as JSON. No creations were counted there, so existing objects may be getting larger.
              runbook_url: docs/runbooks/ChurnStorageGrowing.md
              ui_url: http://127.0.0.1:9781/storage?resource=reports.a.io
          - exp_labels: {severity: warning, resource: tokens}
            exp_annotations:
              summary: A resource keeps taking more room in etcd.
              description: tokens keep growing. They take 110kB as JSON. The growth is spread over many namespaces. issuer creates the most there.
              runbook_url: docs/runbooks/ChurnStorageGrowing.md
              ui_url: http://127.0.0.1:9781/storage?resource=tokens

  - name: hourly batches are growth, and a rise that stays under an earlier peak is not
    interval: 5m
    input_series:
      - series: churn_stored_bytes{resource="batched"}
        values: 0+0x11 1e8+0x11 2e8+0x11 3e8+0x11 4e8+0x11 5e8+0x11 6e8+0x11 7e8+0x11 8e8+0x11 9e8+0x11
      - series: churn_stored_bytes{resource="daily"}
        values: 2e9+0x11 0+1e7x107
    promql_expr_test:
      - expr: count by (resource) (ALERTS{alertname="ChurnStorageGrowing", alertstate="firing"})
        eval_time: 9h
        exp_samples:
          - {labels: '{resource="batched"}', value: 1}

  - name: the estimate covers only what an exporter saw in full
    interval: 1m
    input_series:
      # A pure no-op loop, with no stored write.
      - series: apiserver_request_total{job="apiserver", group="apps", resource="deployments", verb="PUT", code="200"}
        values: 0+120x60
      - series: apiserver_request_total{job="apiserver", group="apps", resource="deployments", verb="APPLY", code="200"}
        values: 0+60x60
      - series: apiserver_request_total{job="apiserver", group="apps", resource="deployments", verb="APPLY", code="200", dry_run="All"}
        values: 0+600x60
      - series: apiserver_request_total{job="apiserver", group="apps", resource="deployments", verb="PUT", code="409"}
        values: 0+600x60
      # Where all components share a process, the kubelet's endpoint repeats the counters.
      - series: apiserver_request_total{job="kubelet", group="apps", resource="deployments", verb="PUT", code="200"}
        values: 0+120x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", group="apps", resource="deployments"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", group="apps", resource="deployments"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", group="apps", resource="deployments", state="watching"}
        values: 1+0x60
      # More stored than accepted: clamped.
      - series: apiserver_request_total{job="apiserver", resource="configmaps", verb="PUT", code="200"}
        values: 0+60x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="configmaps"}
        values: 0+120x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="configmaps"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="configmaps", state="watching"}
        values: 1+0x60
      # 2 a second out of 100 is within the noise: estimated, but no alert.
      - series: apiserver_request_total{job="apiserver", resource="nodes", verb="PATCH", code="200"}
        values: 0+6000x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="nodes"}
        values: 0+5880x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="nodes"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="nodes", state="watching"}
        values: 1+0x60
      # No estimate: Pods, a namespace filter, a forbidden watch, a watch with gaps.
      - series: apiserver_request_total{job="apiserver", resource="pods", verb="PATCH", code="200"}
        values: 0+600x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="pods"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="pods"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="pods", state="watching"}
        values: 1+0x60
      - series: apiserver_request_total{job="apiserver", resource="services", verb="PUT", code="200"}
        values: 0+600x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="services"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="services"}
        values: 0+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="services", state="watching"}
        values: 1+0x60
      - series: apiserver_request_total{job="apiserver", resource="endpoints", verb="PUT", code="200"}
        values: 0+600x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="endpoints"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="endpoints"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="endpoints", state="watching"}
        values: 1+0x7 stale
      - series: churn_exporter_resource_state{job="a", instance="a", resource="endpoints", state="forbidden"}
        values: _x8 1+0x52
      - series: apiserver_request_total{job="apiserver", resource="namespaces", verb="PUT", code="200"}
        values: 0+600x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="namespaces"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="namespaces"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="namespaces", state="watching"}
        values: 1+0x60
      - series: churn_exporter_gaps_total{job="a", instance="a", resource="namespaces"}
        values: 0+10x60
    promql_expr_test:
      # The exporter has not yet watched for a whole window.
      - {expr: "group_resource:churn_dropped_writes_estimate:rate5m", eval_time: 4m}
      - expr: round(group_resource:churn_dropped_writes_estimate:rate5m)
        eval_time: 10m
        exp_samples:
          - {labels: '{group="apps", resource="deployments"}', value: 3}
          - {labels: '{resource="configmaps"}', value: 0}
          - {labels: '{resource="nodes"}', value: 2}
    alert_rule_test:
      - {eval_time: 34m, alertname: ChurnDroppedWritesUnattributed}
      - eval_time: 35m
        alertname: ChurnDroppedWritesUnattributed
        exp_alerts:
          - exp_labels: {severity: info, group: apps, resource: deployments}
            exp_annotations:
              summary: The API server drops many no-op writes, and their sender is not known.
              description: About 3.0 writes a second to deployments.apps change nothing and have no known sender. Turn admission on (admission.enabled=true), or check that it is sent these writes.
              runbook_url: docs/runbooks/ChurnDroppedWritesUnattributed.md

  - name: with admission on, only what it does not count is unattributed
    interval: 1m
    input_series:
      - series: churn_exporter_source_enabled{job="a", instance="a", source="admission"}
        values: 1+0x60
      # Counted in full.
      - series: apiserver_request_total{job="apiserver", resource="configmaps", verb="PUT", code="200"}
        values: 0+180x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="configmaps"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="configmaps"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="configmaps", state="watching"}
        values: 1+0x60
      - series: churn_writes_total{job="a", instance="a", resource="configmaps", controller="x", class="no-op", cause="identical"}
        values: 0+180x60
      # A quarter short, as when a late batch falls outside the window.
      - series: apiserver_request_total{job="apiserver", resource="endpoints", verb="PUT", code="200"}
        values: 0+6000x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="endpoints"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="endpoints"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="endpoints", state="watching"}
        values: 1+0x60
      - series: churn_writes_total{job="a", instance="a", resource="endpoints", controller="x", class="no-op", cause="identical"}
        values: 0+4500x60
      # The webhook is never reached.
      - series: apiserver_request_total{job="apiserver", resource="services", verb="PUT", code="200"}
        values: 0+3000x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="services"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="services"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="services", state="watching"}
        values: 1+0x60
      # Most are in a namespace that admission leaves out.
      - series: apiserver_request_total{job="apiserver", resource="serviceaccounts", verb="PUT", code="200"}
        values: 0+600x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="serviceaccounts"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="serviceaccounts"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="serviceaccounts", state="watching"}
        values: 1+0x60
      - series: churn_writes_total{job="a", instance="a", resource="serviceaccounts", controller="x", class="no-op", cause="identical"}
        values: 0+120x60
    promql_expr_test:
      - expr: round(group_resource:churn_dropped_writes_estimate:rate5m{resource="configmaps"})
        eval_time: 10m
        exp_samples:
          - {labels: '{resource="configmaps"}', value: 3}
    alert_rule_test:
      - eval_time: 50m
        alertname: ChurnDroppedWritesUnattributed
        exp_alerts:
          - exp_labels: {severity: info, resource: services}
            exp_annotations:
              summary: The API server drops many no-op writes, and their sender is not known.
              description: About 50.0 writes a second to services change nothing and have no known sender. Turn admission on (admission.enabled=true), or check that it is sent these writes.
              runbook_url: docs/runbooks/ChurnDroppedWritesUnattributed.md
          - exp_labels: {severity: info, resource: serviceaccounts}
            exp_annotations:
              summary: The API server drops many no-op writes, and their sender is not known.
              description: About 8.0 writes a second to serviceaccounts change nothing and have no known sender. Turn admission on (admission.enabled=true), or check that it is sent these writes.
              runbook_url: docs/runbooks/ChurnDroppedWritesUnattributed.md

  - name: neither a load balancer nor short-lived namespaces make an estimate
    interval: 1m
    input_series:
      # Scrapes take turns between two API servers with different counts.
      - series: apiserver_request_total{job="apiserver", resource="services", verb="PUT", code="200"}
        values: 48000 50001 48002 50003 48004 50005 48006 50007 48008 50009 48010 50011 48012 50013 48014 50015 48016 50017 48018 50019 48020 50021 48022 50023 48024 50025 48026 50027 48028 50029 48030 50031 48032 50033 48034 50035 48036 50037 48038 50039 48040
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="services"}
        values: 0+0x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="services"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="services", state="watching"}
        values: 1+0x60
      # Every write is stored, and each namespace's series appears with all of its writes.
      - series: apiserver_request_total{job="apiserver", resource="configmaps", verb="PUT", code="200"}
        values: 0+120x60
      - series: churn_exporter_stored_writes_total{job="a", instance="a", resource="configmaps"}
        values: 0+120x60
      - series: churn_exporter_resource_cluster_wide{job="a", instance="a", resource="configmaps"}
        values: 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="configmaps", state="watching"}
        values: 1+0x60
      - series: churn_writes_total{job="a", instance="a", resource="configmaps", namespace="ci-1", controller="x", class="real", cause="change"}
        values: _x37 120+0x20
      - series: churn_writes_total{job="a", instance="a", resource="configmaps", namespace="ci-2", controller="x", class="real", cause="change"}
        values: _x38 120+0x20
    promql_expr_test:
      - expr: round(group_resource:churn_dropped_writes_estimate:rate5m)
        eval_time: 40m
        exp_samples:
          - {labels: '{resource="configmaps"}', value: 0}
    alert_rule_test:
      - {eval_time: 40m, alertname: ChurnDroppedWritesUnattributed}

  - name: a webhook that keeps failing fires, and a rare timeout, a restart or another's webhook does not
    interval: 1m
    input_series:
      - series: apiserver_admission_webhook_fail_open_count{job="apiserver", name="no-op-writes.a.unreachable.svc"}
        values: 0+600x30
      - series: apiserver_admission_webhook_request_total{job="apiserver", name="no-op-writes.a.unreachable.svc"}
        values: 0+600x30
      - series: apiserver_admission_webhook_fail_open_count{job="apiserver", name="no-op-writes.a.slow.svc"}
        values: 0+6x30
      - series: apiserver_admission_webhook_request_total{job="apiserver", name="no-op-writes.a.slow.svc"}
        values: 0+600x30
      - series: apiserver_admission_webhook_fail_open_count{job="apiserver", name="no-op-writes.a.restarted.svc"}
        values: 0 600+0x29
      - series: apiserver_admission_webhook_request_total{job="apiserver", name="no-op-writes.a.restarted.svc"}
        values: 0+600x30
      - series: apiserver_admission_webhook_fail_open_count{job="apiserver", name="policy.example.com"}
        values: 0+600x30
      - series: apiserver_admission_webhook_request_total{job="apiserver", name="policy.example.com"}
        values: 0+600x30
      # Old failures on two API servers behind one address.
      - series: apiserver_admission_webhook_fail_open_count{job="apiserver", name="no-op-writes.a.balanced.svc"}
        values: 900 700 900 700 900 700 900 700 900 700 900 700 900 700 900 700 900 700 900 700
      - series: apiserver_admission_webhook_request_total{job="apiserver", name="no-op-writes.a.balanced.svc"}
        values: 0+600x30
    alert_rule_test:
      - {eval_time: 15m, alertname: ChurnWebhookFailing}
      - eval_time: 16m
        alertname: ChurnWebhookFailing
        exp_alerts:
          - exp_labels: {severity: warning, name: no-op-writes.a.unreachable.svc}
            exp_annotations:
              summary: The API server's calls to churn-exporter's webhook fail.
              description: 100% of the calls to no-op-writes.a.unreachable.svc fail. Those writes succeed, but go uncounted and may each wait a second.
              runbook_url: docs/runbooks/ChurnWebhookFailing.md

  - name: failures count under their new name, and once where a server gives both names
    interval: 1m
    input_series:
      - series: apiserver_admission_webhook_fail_open_total{job="apiserver", instance="new", name="no-op-writes.a.b.svc"}
        values: 0+300x30
      - series: apiserver_admission_webhook_fail_open_total{job="apiserver", instance="both", name="no-op-writes.a.b.svc"}
        values: 0+300x30
      - series: apiserver_admission_webhook_fail_open_count{job="apiserver", instance="both", name="no-op-writes.a.b.svc"}
        values: 0+300x30
      - series: apiserver_admission_webhook_fail_open_count{job="apiserver", instance="old", name="no-op-writes.a.b.svc"}
        values: 0+300x30
      - series: apiserver_admission_webhook_request_total{job="apiserver", name="no-op-writes.a.b.svc"}
        values: 0+1800x30
      - series: apiserver_admission_webhook_fail_open_total{job="apiserver", name="no-op-writes.a.balanced.svc"}
        values: 900 700 900 700 900 700 900 700 900 700 900 700 900 700 900 700 900 700 900 700
      - series: apiserver_admission_webhook_request_total{job="apiserver", name="no-op-writes.a.balanced.svc"}
        values: 0+600x30
    alert_rule_test:
      - {eval_time: 15m, alertname: ChurnWebhookFailing}
      - eval_time: 16m
        alertname: ChurnWebhookFailing
        exp_alerts:
          - exp_labels: {severity: warning, name: no-op-writes.a.b.svc}
            exp_annotations:
              summary: The API server's calls to churn-exporter's webhook fail.
              description: 50% of the calls to no-op-writes.a.b.svc fail. Those writes succeed, but go uncounted and may each wait a second.
              runbook_url: docs/runbooks/ChurnWebhookFailing.md

  - name: a refused configuration fires, and one that is soon corrected does not
    interval: 1m
    input_series:
      - series: churn_exporter_config_last_reload_successful{job="refused", instance="a"}
        values: 1 0+0x10
      - series: churn_exporter_config_last_reload_successful{job="corrected", instance="b"}
        values: 1 0 0 1+0x10
    alert_rule_test:
      - {eval_time: 5m, alertname: ChurnExporterConfigRefused}
      - eval_time: 6m
        alertname: ChurnExporterConfigRefused
        exp_alerts:
          - exp_labels: {severity: warning, job: refused}
            exp_annotations:
              summary: churn-exporter has refused its configuration.
              description: churn-exporter in job refused still uses its last good configuration, and will not start again until the new one is corrected.
              runbook_url: docs/runbooks/ChurnExporterConfigRefused.md

  - name: an exporter that never reached the API server fires, and a slow start does not
    interval: 1m
    input_series:
      - series: churn_exporter_build_info{job="a", instance="cut-off"}
        values: 1+0x20
      - series: churn_exporter_build_info{job="a", instance="slow"}
        values: 1+0x20
      - series: churn_exporter_resource_state{job="a", instance="slow", resource="pods", state="watching"}
        values: _x10 1+0x10
    alert_rule_test:
      - {eval_time: 14m, alertname: ChurnExporterWatchesNothing}
      - eval_time: 15m
        alertname: ChurnExporterWatchesNothing
        exp_alerts:
          - exp_labels: {severity: warning, job: a, instance: cut-off}
            exp_annotations:
              summary: churn-exporter runs, but watches no resource.
              description: churn-exporter at cut-off in job a has no watch open, so write loops go unnoticed.
              runbook_url: docs/runbooks/ChurnExporterWatchesNothing.md

  - name: an exporter that vanished or never answered is down, and a replaced one is not
    interval: 1m
    input_series:
      - series: churn_exporter_build_info{job="vanished", instance="a"}
        values: 1+0x4 stale
      - series: up{job="churn-exporter", instance="b"}
        values: _x5 0+0x30
      - series: churn_exporter_build_info{job="replaced", instance="old"}
        values: 1+0x4 stale
      - series: churn_exporter_build_info{job="replaced", instance="new"}
        values: _x8 1+0x30
      - series: up{job="unrelated", instance="c"}
        values: 0+0x30
    alert_rule_test:
      - {eval_time: 19m, alertname: ChurnExporterDown}
      - eval_time: 20m
        alertname: ChurnExporterDown
        exp_alerts:
          - exp_labels: {severity: warning, job: vanished}
            exp_annotations:
              summary: churn-exporter is not being scraped.
              description: Prometheus gets no metrics from churn-exporter in job vanished, so write loops go unnoticed.
              runbook_url: docs/runbooks/ChurnExporterDown.md
          - exp_labels: {severity: warning, job: churn-exporter}
            exp_annotations:
              summary: churn-exporter is not being scraped.
              description: Prometheus gets no metrics from churn-exporter in job churn-exporter, so write loops go unnoticed.
              runbook_url: docs/runbooks/ChurnExporterDown.md

  - name: a broken watch and a new group are reported, and a sidecar's limits are not
    interval: 1m
    input_series:
      - series: churn_exporter_resource_state{job="a", instance="a", group="a.io", resource="widgets", state="syncing"}
        values: 1+0x9 stale
      - series: churn_exporter_resource_state{job="a", instance="a", group="a.io", resource="widgets", state="failing"}
        values: _x10 1+0x60
      - series: churn_exporter_resource_state{job="a", instance="a", resource="pods", state="syncing"}
        values: 1+0x4 stale
      - series: churn_exporter_resource_state{job="a", instance="a", resource="pods", state="watching"}
        values: _x5 1+0x65
      - series: churn_exporter_resource_state{job="a", instance="a", resource="nodes", state="watching"}
        values: 1+0x70
      - series: churn_exporter_resource_state{job="a", instance="a", group="new.io", resource="cats", state="forbidden"}
        values: 1+0x70
      - series: churn_exporter_resource_state{job="a", instance="a", group="new.io", resource="dogs", state="forbidden"}
        values: 1+0x70
      - series: churn_exporter_resource_state{job="sidecar", instance="b", resource="pods", state="forbidden"}
        values: 1+0x70
      - series: churn_exporter_resource_state{job="sidecar", instance="b", resource="services", state="forbidden"}
        values: 1+0x70
      - series: churn_exporter_resource_state{job="sidecar", instance="b", resource="configmaps", state="watching"}
        values: 1+0x70
    alert_rule_test:
      - {eval_time: 29m, alertname: ChurnExporterResourceUnwatched}
      - eval_time: 30m
        alertname: ChurnExporterResourceUnwatched
        exp_alerts:
          - exp_labels: {severity: warning, job: a, group: a.io, resource: widgets}
            exp_annotations:
              summary: churn-exporter cannot keep a watch open.
              description: churn-exporter in job a cannot list or watch widgets.a.io, so writes to them are not counted.
              runbook_url: docs/runbooks/ChurnExporterResourceUnwatched.md
      - {eval_time: 59m, alertname: ChurnExporterGroupForbidden}
      - eval_time: 60m
        alertname: ChurnExporterGroupForbidden
        exp_alerts:
          - exp_labels: {severity: info, job: a, group: new.io}
            exp_annotations:
              summary: churn-exporter may not watch an API group.
              description: churn-exporter in job a may not watch 2 of the resources in new.io. If the group is new, upgrading the Helm release grants it.
              runbook_url: docs/runbooks/ChurnExporterGroupForbidden.md

  - name: steady shedding fires, and one burst does not
    interval: 1m
    input_series:
      - series: churn_exporter_shed_total{job="a", instance="a", reason="oversize"}
        values: 0+1x40
      - series: churn_exporter_shed_total{job="a", instance="a", reason="admission_queue"}
        values: 0 9000+0x40
      - series: churn_exporter_shed_total{job="a", instance="a", reason="admission_body"}
        values: 0+0x40
    alert_rule_test:
      - {eval_time: 30m, alertname: ChurnExporterDataShed}
      - eval_time: 31m
        alertname: ChurnExporterDataShed
        exp_alerts:
          - exp_labels: {severity: warning, job: a, reason: oversize}
            exp_annotations:
              summary: churn-exporter keeps discarding writes before counting them.
              description: "churn-exporter in job a keeps discarding writes (reason: oversize), so its rates are too low."
              runbook_url: docs/runbooks/ChurnExporterDataShed.md

  - name: evicted objects fire, and an exporter with enough memory does not
    interval: 1m
    input_series:
      - series: churn_exporter_objects_given_up{job="short", instance="a"}
        values: 0+0x4 120+0x30
      - series: churn_exporter_objects_given_up{job="roomy", instance="b"}
        values: 0+0x35
    alert_rule_test:
      - {eval_time: 19m, alertname: ChurnExporterMemoryShort}
      - eval_time: 20m
        alertname: ChurnExporterMemoryShort
        exp_alerts:
          - exp_labels: {severity: warning, job: short}
            exp_annotations:
              summary: churn-exporter has too little memory to compare every write.
              description: churn-exporter in job short has evicted the contents of 120 objects to stay under its memory limit, so a loop on them may go unnoticed.
              runbook_url: docs/runbooks/ChurnExporterMemoryShort.md
