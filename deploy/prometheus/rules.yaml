# Generated from the chart's default values. To change a threshold, see docs/alerts.md.
groups:
  - name: churn-exporter.records
    rules:
      # A series appears with its first writes already in it, and rate() leaves those out. So the whole count of a
      # series under five minutes old is its increase. It is known to be that young only if its exporter was scraped
      # without it five minutes ago, or has started since: otherwise a new Prometheus would see hours of writes as a burst.
      - record: controller_namespace_resource:churn_writes:rate5m
        expr: |-
          max by (cluster, group, resource, namespace, controller, class, cause) (
            (churn_writes_total unless churn_writes_total offset 5m) / 300
            and on (cluster, job, instance)
            (churn_exporter_build_info offset 5m or max by (cluster, job, instance) (process_start_time_seconds and on (cluster, job, instance) churn_exporter_build_info) > time() - 300)
            or
            rate(churn_writes_total[5m])
          )
      # A restarted exporter has its findings back within seconds. This bridges the time in which
      # none is scraped, so that an alert that is still pending does not start over.
      - record: finding:churn_finding_info:held
        expr: |-
          max by (cluster, group, resource, namespace, controller, job, instance, pattern, id, path, severity, drive, fix) (
            last_over_time(churn_finding_info[3m])
            unless on (cluster, job, id)
            churn_accepted_loop_info
            unless on (cluster, group, resource, namespace, controller, pattern)
            label_replace(last_over_time(churn_finding_account_info{pattern=~".+"}[3m]), "controller", "$1", "account", "(.+)")
          )
      - record: party:churn_warning_findings:group
        expr: |-
          group by (cluster, group, resource, namespace, controller, pattern) (finding:churn_finding_info:held{severity="warning"})
      # A team is held while the exporter restarts, since an alert starts over when a label changes.
      - record: controller:churn_team:held
        expr: |-
          topk by (cluster, controller) (1,
            group by (cluster, controller, team) (
              churn_controller_info{team!=""}
              or on (cluster, controller)
              last_over_time(churn_controller_info{team!=""}[5m])
            )
          )
      - record: namespace:churn_team:held
        expr: |-
          topk by (cluster, namespace) (1,
            group by (cluster, namespace, team) (
              churn_namespace_info{team!=""}
              or on (cluster, namespace)
              last_over_time(churn_namespace_info{team!=""}[5m])
            )
          )
      - record: controller_namespace:churn_writers:group
        expr: |-
          group by (cluster, namespace, controller) (controller_namespace_resource:churn_writes:rate5m or finding:churn_finding_info:held)
      # Every writer has a row, with or without a team, so that a join with it loses none.
      - record: controller_namespace:churn_team:group
        expr: |-
          controller_namespace:churn_writers:group * on (cluster, controller) group_left (team) controller:churn_team:held
          or ignoring (team)
          controller_namespace:churn_writers:group * on (cluster, namespace) group_left (team) namespace:churn_team:held
          or ignoring (team)
          controller_namespace:churn_writers:group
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
      - record: group_resource:churn_accepted_updates:rate5m
        expr: |-
          sum by (cluster, group, resource) (
            rate(apiserver_request_total{job=~"apiserver|kubernetes-apiservers|kubernetes-api-servers", verb=~"PUT|PATCH|APPLY", code="200", dry_run="", subresource!="proxy"}[5m])
          )
          unless on (cluster, group, resource)
          resets(apiserver_request_total{job=~"apiserver|kubernetes-apiservers|kubernetes-api-servers", verb=~"PUT|PATCH|APPLY", code="200", dry_run="", subresource!="proxy"}[5m]) > 0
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
  - name: churn-exporter.alerts
    rules:
      - alert: ChurnNoOpWritesHigh
        # Kubernetes' own controllers repeat writes while they carry out other people's
        # rollouts, so they are named only for a loop of their own.
        expr: |-
          (
            sum by (cluster, group, resource, namespace, controller) (controller_namespace_resource:churn_writes:rate5m{class="no-op", cause!="heartbeat"}) > 1
            unless
            sum by (cluster, group, resource, namespace, controller) (controller_namespace_resource:churn_writes:rate5m{class="no-op", cause!="heartbeat"})
            * (1 - max by (cluster, group, resource, namespace, controller) (churn_expected_writes_ratio{class="no-op"})) <= 1
            unless on (cluster, group, resource, namespace, controller)
            label_replace(last_over_time(churn_finding_account_info{pattern=~"no-op-loop"}[3m]), "controller", "$1", "account", "(.+)")
            unless on (cluster, group, resource, namespace, controller)
            (
              controller_namespace_resource:churn_writes:rate5m{controller=~"kube-controller-manager|kube-scheduler|kubelet|kube-apiserver|apiserver|k3s|kubelite|api-priority-and-fairness-config-consumer-v1|api-priority-and-fairness-config-producer-v1|kubernetes-service-cidr-controller|ResourceClaimController|clusterrole-aggregation-controller|device-taint-eviction-controller|evictionrequest-controller|imperative-eviction-responder-controller|service-cidr-controller|storage-version-migrator-controller|migration-runner-controller|validatingadmissionpolicy-status|sa:kube-system/(attachdetach-controller|bootstrap-signer|certificate-controller|cloud-provider|clusterrole-aggregation-controller|cronjob-controller|daemon-set-controller|deployment-controller|device-taint-eviction-controller|disruption-controller|endpoint-controller|endpointslice-controller|endpointslicemirroring-controller|ephemeral-volume-controller|evictionrequest-controller|expand-controller|generic-garbage-collector|horizontal-pod-autoscaler|imperative-eviction-responder-controller|job-controller|kube-apiserver-serving-clustertrustbundle-publisher|kube-service-serving-signer|legacy-service-account-token-cleaner|namespace-controller|node-controller|persistent-volume-binder|pod-garbage-collector|podcertificaterequestcleaner|podgroup-protection-controller|pv-protection-controller|pvc-protection-controller|replicaset-controller|replication-controller|resource-claim-controller|resourcepoolstatusrequest-controller|resourcequota-controller|root-ca-cert-publisher|route-controller|selinux-warning-controller|service-account-controller|service-cidrs-controller|service-controller|statefulset-controller|storage-version-garbage-collector|storage-version-migrator-controller|token-cleaner|ttl-after-finished-controller|ttl-controller|validatingadmissionpolicy-status-controller|volumeattributesclass-protection-controller)"}
              unless on (cluster, group, resource, namespace, controller)
              party:churn_warning_findings:group{pattern=~"no-op-loop|reorder-loop"}
            )
          )
          * on (cluster, namespace, controller) group_left (team)
          topk by (cluster, namespace, controller) (1, controller_namespace:churn_team:group)
        keep_firing_for: 10m
        for: 15m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnNoOpWritesHigh.md"
          summary: A controller keeps sending writes that change nothing.
          description: >-
            {{ if eq $labels.controller "_unknown" }}An unidentified writer{{ else if eq $labels.controller "_other" }}A writer past the series limit{{ else if eq $labels.controller "_user" }}A user account{{ else }}{{ $labels.controller }}{{ end }} sends {{ printf "%.1f" $value }} writes a second that change nothing to {{ if eq $labels.resource "_other" }}resources past the series limit{{ else }}{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}{{ end }}{{ if eq $labels.namespace "_other" }} in namespaces past the series limit{{ else if $labels.namespace }} in namespace {{ $labels.namespace }}{{ end }}.{{ range printf "topk(3, max by (id, resource, path, fix) (finding:churn_finding_info:held{cluster=%q, group=%q, resource=%q, namespace=%q, controller=%q, pattern=~%q, severity=~%q}))" $labels.cluster $labels.group $labels.resource $labels.namespace $labels.controller "no-op-loop|reorder-loop" ".*" | query | sortByLabel "id" }}{{ with .Labels.path }} Field: {{ . }}.{{ end }}{{ range printf "max(last_over_time(churn_finding_restarts_pods{id=%q}[3m]))" .Labels.id | query }}{{ if .Value }} Pods restart.{{ else }} No pods restart.{{ end }}{{ end }} Fix: {{ .Labels.fix }} http://127.0.0.1:9781/findings/{{ .Labels.id }}?controller={{ urlquery $labels.controller }}{{ end }}
          ui_url: >-
            http://127.0.0.1:9781/?resource={{ $labels.resource }}{{ if and $labels.group (ne $labels.group "_other") }}.{{ $labels.group }}{{ end }}{{ if and $labels.namespace (ne $labels.namespace "_other") }}&namespace={{ $labels.namespace }}{{ end }}{{ if ne $labels.controller "_other" }}&controller={{ urlquery $labels.controller }}{{ end }}
      - alert: ChurnTimestampWritesHigh
        # Routine polling, and the echo of another controller's loop, also move only
        # timestamps. The exporter raises no finding for those.
        expr: |-
          (
            sum by (cluster, group, resource, namespace, controller) (controller_namespace_resource:churn_writes:rate5m{class="timestamp-only", cause!="heartbeat"}) > 1
            unless
            sum by (cluster, group, resource, namespace, controller) (controller_namespace_resource:churn_writes:rate5m{class="timestamp-only", cause!="heartbeat"})
            * (1 - max by (cluster, group, resource, namespace, controller) (churn_expected_writes_ratio{class="timestamp-only"})) <= 1
            and on (cluster, group, resource, namespace, controller)
            party:churn_warning_findings:group{pattern="timestamp-loop"}
          )
          * on (cluster, namespace, controller) group_left (team)
          topk by (cluster, namespace, controller) (1, controller_namespace:churn_team:group)
        keep_firing_for: 10m
        for: 15m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnTimestampWritesHigh.md"
          summary: A controller keeps rewriting timestamps.
          description: >-
            {{ if eq $labels.controller "_unknown" }}An unidentified writer{{ else if eq $labels.controller "_other" }}A writer past the series limit{{ else if eq $labels.controller "_user" }}A user account{{ else }}{{ $labels.controller }}{{ end }} sends {{ printf "%.1f" $value }} writes a second that change only timestamps to {{ if eq $labels.resource "_other" }}resources past the series limit{{ else }}{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}{{ end }}{{ if eq $labels.namespace "_other" }} in namespaces past the series limit{{ else if $labels.namespace }} in namespace {{ $labels.namespace }}{{ end }}.{{ range printf "topk(3, max by (id, resource, path, fix) (finding:churn_finding_info:held{cluster=%q, group=%q, resource=%q, namespace=%q, controller=%q, pattern=~%q, severity=~%q}))" $labels.cluster $labels.group $labels.resource $labels.namespace $labels.controller "timestamp-loop" ".*" | query | sortByLabel "id" }}{{ with .Labels.path }} Field: {{ . }}.{{ end }}{{ range printf "max(last_over_time(churn_finding_restarts_pods{id=%q}[3m]))" .Labels.id | query }}{{ if .Value }} Pods restart.{{ else }} No pods restart.{{ end }}{{ end }} Fix: {{ .Labels.fix }} http://127.0.0.1:9781/findings/{{ .Labels.id }}?controller={{ urlquery $labels.controller }}{{ end }}
          ui_url: >-
            http://127.0.0.1:9781/?resource={{ $labels.resource }}{{ if and $labels.group (ne $labels.group "_other") }}.{{ $labels.group }}{{ end }}{{ if and $labels.namespace (ne $labels.namespace "_other") }}&namespace={{ $labels.namespace }}{{ end }}{{ if ne $labels.controller "_other" }}&controller={{ urlquery $labels.controller }}{{ end }}
      - alert: ChurnFindingSustained
        expr: |-
          (
            party:churn_warning_findings:group
            unless
            (
              party:churn_warning_findings:group{pattern=~"fight|recreate-loop", controller=~"kube-controller-manager|kube-scheduler|kubelet|kube-apiserver|apiserver|k3s|kubelite|api-priority-and-fairness-config-consumer-v1|api-priority-and-fairness-config-producer-v1|kubernetes-service-cidr-controller|ResourceClaimController|clusterrole-aggregation-controller|device-taint-eviction-controller|evictionrequest-controller|imperative-eviction-responder-controller|service-cidr-controller|storage-version-migrator-controller|migration-runner-controller|validatingadmissionpolicy-status|sa:kube-system/(attachdetach-controller|bootstrap-signer|certificate-controller|cloud-provider|clusterrole-aggregation-controller|cronjob-controller|daemon-set-controller|deployment-controller|device-taint-eviction-controller|disruption-controller|endpoint-controller|endpointslice-controller|endpointslicemirroring-controller|ephemeral-volume-controller|evictionrequest-controller|expand-controller|generic-garbage-collector|horizontal-pod-autoscaler|imperative-eviction-responder-controller|job-controller|kube-apiserver-serving-clustertrustbundle-publisher|kube-service-serving-signer|legacy-service-account-token-cleaner|namespace-controller|node-controller|persistent-volume-binder|pod-garbage-collector|podcertificaterequestcleaner|podgroup-protection-controller|pv-protection-controller|pvc-protection-controller|replicaset-controller|replication-controller|resource-claim-controller|resourcepoolstatusrequest-controller|resourcequota-controller|root-ca-cert-publisher|route-controller|selinux-warning-controller|service-account-controller|service-cidrs-controller|service-controller|statefulset-controller|storage-version-garbage-collector|storage-version-migrator-controller|token-cleaner|ttl-after-finished-controller|ttl-controller|validatingadmissionpolicy-status-controller|volumeattributesclass-protection-controller)"}
              and ignoring (controller)
              party:churn_warning_findings:group{pattern=~"fight|recreate-loop", controller!~"kube-controller-manager|kube-scheduler|kubelet|kube-apiserver|apiserver|k3s|kubelite|api-priority-and-fairness-config-consumer-v1|api-priority-and-fairness-config-producer-v1|kubernetes-service-cidr-controller|ResourceClaimController|clusterrole-aggregation-controller|device-taint-eviction-controller|evictionrequest-controller|imperative-eviction-responder-controller|service-cidr-controller|storage-version-migrator-controller|migration-runner-controller|validatingadmissionpolicy-status|sa:kube-system/(attachdetach-controller|bootstrap-signer|certificate-controller|cloud-provider|clusterrole-aggregation-controller|cronjob-controller|daemon-set-controller|deployment-controller|device-taint-eviction-controller|disruption-controller|endpoint-controller|endpointslice-controller|endpointslicemirroring-controller|ephemeral-volume-controller|evictionrequest-controller|expand-controller|generic-garbage-collector|horizontal-pod-autoscaler|imperative-eviction-responder-controller|job-controller|kube-apiserver-serving-clustertrustbundle-publisher|kube-service-serving-signer|legacy-service-account-token-cleaner|namespace-controller|node-controller|persistent-volume-binder|pod-garbage-collector|podcertificaterequestcleaner|podgroup-protection-controller|pv-protection-controller|pvc-protection-controller|replicaset-controller|replication-controller|resource-claim-controller|resourcepoolstatusrequest-controller|resourcequota-controller|root-ca-cert-publisher|route-controller|selinux-warning-controller|service-account-controller|service-cidrs-controller|service-controller|statefulset-controller|storage-version-garbage-collector|storage-version-migrator-controller|token-cleaner|ttl-after-finished-controller|ttl-controller|validatingadmissionpolicy-status-controller|volumeattributesclass-protection-controller)"}
            )
            unless on (cluster, group, resource, namespace, controller, pattern)
            last_over_time(churn_rollout_findings[3m]) > 0
          )
          * on (cluster, namespace, controller) group_left (team)
          topk by (cluster, namespace, controller) (1, controller_namespace:churn_team:group)
        keep_firing_for: 10m
        for: 30m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnFindingSustained.md"
          summary: A write loop has not stopped.
          description: >-
            {{ if eq $labels.controller "_unknown" }}An unidentified writer{{ else if eq $labels.controller "_other" }}A writer past the series limit{{ else if eq $labels.controller "_user" }}A user account{{ else }}{{ $labels.controller }}{{ end }}{{ if eq $labels.pattern "fight" }} is one party to a fight over {{ else }} keeps writing in a {{ $labels.pattern }} pattern to {{ end }}{{ if eq $labels.resource "_other" }}resources past the series limit{{ else }}{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}{{ end }}{{ if eq $labels.namespace "_other" }} in many more namespaces{{ else if $labels.namespace }} in namespace {{ $labels.namespace }}{{ end }}.{{ if eq $labels.pattern "fight" }} It may only be restoring what another party undoes.{{ end }}{{ range printf "topk(3, max by (id, resource, path, fix) (finding:churn_finding_info:held{cluster=%q, group=%q, resource=%q, namespace=%q, controller=%q, pattern=~%q, severity=~%q}))" $labels.cluster $labels.group $labels.resource $labels.namespace $labels.controller $labels.pattern "warning" | query | sortByLabel "id" }}{{ with .Labels.path }} Field: {{ . }}.{{ end }}{{ range printf "max(last_over_time(churn_finding_restarts_pods{id=%q}[3m]))" .Labels.id | query }}{{ if .Value }} Pods restart.{{ else }} No pods restart.{{ end }}{{ end }} Fix: {{ .Labels.fix }} http://127.0.0.1:9781/findings/{{ .Labels.id }}?controller={{ urlquery $labels.controller }}{{ end }}
          ui_url: >-
            http://127.0.0.1:9781/?resource={{ $labels.resource }}{{ if and $labels.group (ne $labels.group "_other") }}.{{ $labels.group }}{{ end }}{{ if and $labels.namespace (ne $labels.namespace "_other") }}&namespace={{ $labels.namespace }}{{ end }}{{ if ne $labels.controller "_other" }}&controller={{ urlquery $labels.controller }}{{ end }}
      - alert: ChurnRolloutLoop
        expr: |-
          (
            party:churn_warning_findings:group
            unless
            (
              party:churn_warning_findings:group{pattern=~"fight|recreate-loop", controller=~"kube-controller-manager|kube-scheduler|kubelet|kube-apiserver|apiserver|k3s|kubelite|api-priority-and-fairness-config-consumer-v1|api-priority-and-fairness-config-producer-v1|kubernetes-service-cidr-controller|ResourceClaimController|clusterrole-aggregation-controller|device-taint-eviction-controller|evictionrequest-controller|imperative-eviction-responder-controller|service-cidr-controller|storage-version-migrator-controller|migration-runner-controller|validatingadmissionpolicy-status|sa:kube-system/(attachdetach-controller|bootstrap-signer|certificate-controller|cloud-provider|clusterrole-aggregation-controller|cronjob-controller|daemon-set-controller|deployment-controller|device-taint-eviction-controller|disruption-controller|endpoint-controller|endpointslice-controller|endpointslicemirroring-controller|ephemeral-volume-controller|evictionrequest-controller|expand-controller|generic-garbage-collector|horizontal-pod-autoscaler|imperative-eviction-responder-controller|job-controller|kube-apiserver-serving-clustertrustbundle-publisher|kube-service-serving-signer|legacy-service-account-token-cleaner|namespace-controller|node-controller|persistent-volume-binder|pod-garbage-collector|podcertificaterequestcleaner|podgroup-protection-controller|pv-protection-controller|pvc-protection-controller|replicaset-controller|replication-controller|resource-claim-controller|resourcepoolstatusrequest-controller|resourcequota-controller|root-ca-cert-publisher|route-controller|selinux-warning-controller|service-account-controller|service-cidrs-controller|service-controller|statefulset-controller|storage-version-garbage-collector|storage-version-migrator-controller|token-cleaner|ttl-after-finished-controller|ttl-controller|validatingadmissionpolicy-status-controller|volumeattributesclass-protection-controller)"}
              and ignoring (controller)
              party:churn_warning_findings:group{pattern=~"fight|recreate-loop", controller!~"kube-controller-manager|kube-scheduler|kubelet|kube-apiserver|apiserver|k3s|kubelite|api-priority-and-fairness-config-consumer-v1|api-priority-and-fairness-config-producer-v1|kubernetes-service-cidr-controller|ResourceClaimController|clusterrole-aggregation-controller|device-taint-eviction-controller|evictionrequest-controller|imperative-eviction-responder-controller|service-cidr-controller|storage-version-migrator-controller|migration-runner-controller|validatingadmissionpolicy-status|sa:kube-system/(attachdetach-controller|bootstrap-signer|certificate-controller|cloud-provider|clusterrole-aggregation-controller|cronjob-controller|daemon-set-controller|deployment-controller|device-taint-eviction-controller|disruption-controller|endpoint-controller|endpointslice-controller|endpointslicemirroring-controller|ephemeral-volume-controller|evictionrequest-controller|expand-controller|generic-garbage-collector|horizontal-pod-autoscaler|imperative-eviction-responder-controller|job-controller|kube-apiserver-serving-clustertrustbundle-publisher|kube-service-serving-signer|legacy-service-account-token-cleaner|namespace-controller|node-controller|persistent-volume-binder|pod-garbage-collector|podcertificaterequestcleaner|podgroup-protection-controller|pv-protection-controller|pvc-protection-controller|replicaset-controller|replication-controller|resource-claim-controller|resourcepoolstatusrequest-controller|resourcequota-controller|root-ca-cert-publisher|route-controller|selinux-warning-controller|service-account-controller|service-cidrs-controller|service-controller|statefulset-controller|storage-version-garbage-collector|storage-version-migrator-controller|token-cleaner|ttl-after-finished-controller|ttl-controller|validatingadmissionpolicy-status-controller|volumeattributesclass-protection-controller)"}
            )
            and on (cluster, group, resource, namespace, controller, pattern)
            last_over_time(churn_rollout_findings[3m]) > 0
          )
          * on (cluster, namespace, controller) group_left (team)
          topk by (cluster, namespace, controller) (1, controller_namespace:churn_team:group)
        keep_firing_for: 10m
        for: 15m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnRolloutLoop.md"
          summary: A write loop keeps starting rollouts.
          description: >-
            {{ if eq $labels.controller "_unknown" }}An unidentified writer{{ else if eq $labels.controller "_other" }}A writer past the series limit{{ else if eq $labels.controller "_user" }}A user account{{ else }}{{ $labels.controller }}{{ end }}{{ if eq $labels.pattern "fight" }} is one party to a fight over {{ else }} keeps writing in a {{ $labels.pattern }} pattern to {{ end }}{{ if eq $labels.resource "_other" }}resources past the series limit{{ else }}{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}{{ end }}{{ if eq $labels.namespace "_other" }} in many more namespaces{{ else if $labels.namespace }} in namespace {{ $labels.namespace }}{{ end }}. The writes touch a pod template, which starts rollouts.{{ if eq $labels.pattern "fight" }} It may only be restoring what another party undoes.{{ end }}{{ range printf "topk(3, max by (id, resource, path, fix) (finding:churn_finding_info:held{cluster=%q, group=%q, resource=%q, namespace=%q, controller=%q, pattern=~%q, severity=~%q}))" $labels.cluster $labels.group $labels.resource $labels.namespace $labels.controller $labels.pattern "warning" | query | sortByLabel "id" }}{{ with .Labels.path }} Field: {{ . }}.{{ end }}{{ range printf "max(last_over_time(churn_finding_restarts_pods{id=%q}[3m]))" .Labels.id | query }}{{ if .Value }} Pods restart.{{ else }} No pods restart.{{ end }}{{ end }} Fix: {{ .Labels.fix }} http://127.0.0.1:9781/findings/{{ .Labels.id }}?controller={{ urlquery $labels.controller }}{{ end }}
          ui_url: >-
            http://127.0.0.1:9781/?resource={{ $labels.resource }}{{ if and $labels.group (ne $labels.group "_other") }}.{{ $labels.group }}{{ end }}{{ if and $labels.namespace (ne $labels.namespace "_other") }}&namespace={{ $labels.namespace }}{{ end }}{{ if ne $labels.controller "_other" }}&controller={{ urlquery $labels.controller }}{{ end }}
      - alert: ChurnInfoFindings
        expr: |-
          count by (cluster, controller, team) (
            group by (cluster, controller, team, id) (
              finding:churn_finding_info:held{severity="info"}
              * on (cluster, namespace, controller) group_left (team)
              topk by (cluster, namespace, controller) (1, controller_namespace:churn_team:group)
            )
          )
        keep_firing_for: 10m
        for: 30m
        labels:
          severity: info
        annotations:
          runbook_url: "docs/runbooks/ChurnInfoFindings.md"
          summary: A controller has write loops that cost little.
          description: >-
            {{ if eq $labels.controller "_unknown" }}An unidentified writer{{ else if eq $labels.controller "_other" }}A writer past the series limit{{ else if eq $labels.controller "_user" }}A user account{{ else }}{{ $labels.controller }}{{ end }} has {{ $value }} slow {{ if eq $value 1.0 }}loop{{ else }}loops{{ end }}, worth a bug report and no more.{{ range printf "topk(3, max by (id, resource, path, fix) (finding:churn_finding_info:held{cluster=%q, controller=%q, severity=%q}))" $labels.cluster $labels.controller "info" | query | sortByLabel "id" }} On {{ .Labels.resource }}.{{ with .Labels.path }} Field: {{ . }}.{{ end }}{{ range printf "max(last_over_time(churn_finding_restarts_pods{id=%q}[3m]))" .Labels.id | query }}{{ if .Value }} Pods restart.{{ else }} No pods restart.{{ end }}{{ end }} Fix: {{ .Labels.fix }} http://127.0.0.1:9781/findings/{{ .Labels.id }}?controller={{ urlquery $labels.controller }}{{ end }}
          ui_url: >-
            http://127.0.0.1:9781/?controller={{ urlquery $labels.controller }}
      - alert: ChurnStorageGrowing
        expr: |-
          (
            min_over_time(group_resource:churn_stored_bytes:sum[15m]) - min_over_time(group_resource:churn_stored_bytes:sum[15m] offset 15m) > 5000000
            and
            min_over_time(group_resource:churn_stored_bytes:sum[15m] offset 15m) - min_over_time(group_resource:churn_stored_bytes:sum[15m] offset 30m) > 5000000
            or
            min_over_time(group_resource:churn_stored_bytes:sum[180m]) - min_over_time(group_resource:churn_stored_bytes:sum[180m] offset 180m) > 60000000
            and
            min_over_time(group_resource:churn_stored_bytes:sum[180m] offset 180m) - min_over_time(group_resource:churn_stored_bytes:sum[180m] offset 360m) > 60000000
          )
          unless
          group_resource:churn_stored_bytes:sum <= max_over_time(group_resource:churn_stored_bytes:sum[1d] offset 1h)
          or
          (
            min_over_time(group_resource:churn_stored_objects:sum[15m]) - min_over_time(group_resource:churn_stored_objects:sum[15m] offset 15m) > 250
            and
            min_over_time(group_resource:churn_stored_objects:sum[15m] offset 15m) - min_over_time(group_resource:churn_stored_objects:sum[15m] offset 30m) > 250
            or
            min_over_time(group_resource:churn_stored_objects:sum[180m]) - min_over_time(group_resource:churn_stored_objects:sum[180m] offset 180m) > 3000
            and
            min_over_time(group_resource:churn_stored_objects:sum[180m] offset 180m) - min_over_time(group_resource:churn_stored_objects:sum[180m] offset 360m) > 3000
          )
          unless
          group_resource:churn_stored_objects:sum <= max_over_time(group_resource:churn_stored_objects:sum[1d] offset 1h)
        keep_firing_for: 10m
        for: 30m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnStorageGrowing.md"
          summary: A resource keeps taking more room in etcd.
          description: >-
            {{ if eq $labels.resource "_other" }}resources past the series limit{{ else }}{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}{{ end }} keep growing.{{ $of := printf "cluster=%q, group=%q, resource=%q" $labels.cluster $labels.group $labels.resource }}{{ range printf "group_resource:churn_stored_bytes:sum{%s}" $of | query }} They take {{ humanize .Value }}B as JSON.{{ end }}{{ $size := printf "max by (namespace) (churn_stored_bytes{%s})" $of }}{{ $earlier := printf "max by (namespace) (churn_stored_bytes{%s} offset 1h)" $of }}{{ range printf "topk(1, %s - %s or %s)" $size $earlier $size | query }}{{ if eq .Labels.namespace "_other" }} The growth is spread over many namespaces.{{ else if .Labels.namespace }} They grow the most in namespace {{ .Labels.namespace }}.{{ end }}{{ $in := or (and (eq .Labels.namespace "_other") ".*") .Labels.namespace }}{{ range printf "topk(1, sum by (controller) (max by (controller, namespace) (increase(churn_created_bytes_total{%s, namespace=~%q}[2h]))) > 0)" $of $in | query }} {{ if eq .Labels.controller "_unknown" }}An unidentified writer{{ else if eq .Labels.controller "_other" }}A writer past the series limit{{ else }}{{ .Labels.controller }}{{ end }} creates the most there.{{ else }} No creations were counted there, so existing objects may be getting larger.{{ end }}{{ end }}
          ui_url: >-
            http://127.0.0.1:9781/storage?resource={{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}
      - alert: ChurnDroppedWritesUnattributed
        # The estimate is the difference of two rates, so on a busy resource a small
        # share of it is noise. Admission's counts can come in batches a minute late,
        # which hides up to a quarter of them. It is never sent Secrets or Leases.
        expr: |-
          group_resource:churn_dropped_writes_unattributed:rate5m{resource!~"secrets|leases"} > 1
          and
          group_resource:churn_dropped_writes_unattributed:rate5m > 0.1 * group_resource:churn_accepted_updates:rate5m
          and
          group_resource:churn_dropped_writes_unattributed:rate5m > group_resource:churn_dropped_writes_estimate:rate5m / 3
        keep_firing_for: 10m
        for: 30m
        labels:
          severity: info
        annotations:
          runbook_url: "docs/runbooks/ChurnDroppedWritesUnattributed.md"
          summary: The API server drops many no-op writes, and their sender is not known.
          description: >-
            About {{ printf "%.1f" $value }} writes a second to {{ if eq $labels.resource "_other" }}resources past the series limit{{ else }}{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}{{ end }} change nothing and have no known sender.
            Turn admission on (admission.enabled=true), or check that it is sent these writes.
      - alert: ChurnWebhookFailing
        # Only the API server can tell: the exporter never hears of a call that fails.
        # Counters that fall are left out for the same reason as in the estimate.
        # Kubernetes 1.38 renames _count to _total and serves both, so `or` takes one from each server.
        expr: |-
          sum by (cluster, name) (
            rate(apiserver_admission_webhook_fail_open_total{job=~"apiserver|kubernetes-apiservers|kubernetes-api-servers", name=~"no-op-writes[.].+[.]svc"}[10m])
            or
            rate(apiserver_admission_webhook_fail_open_count{job=~"apiserver|kubernetes-apiservers|kubernetes-api-servers", name=~"no-op-writes[.].+[.]svc"}[10m])
          )
          /
          sum by (cluster, name) (rate(apiserver_admission_webhook_request_total{job=~"apiserver|kubernetes-apiservers|kubernetes-api-servers", name=~"no-op-writes[.].+[.]svc"}[10m]))
          > 0.1
          unless on (cluster, name)
          resets(apiserver_admission_webhook_fail_open_total{job=~"apiserver|kubernetes-apiservers|kubernetes-api-servers", name=~"no-op-writes[.].+[.]svc"}[10m]) > 0
          unless on (cluster, name)
          resets(apiserver_admission_webhook_fail_open_count{job=~"apiserver|kubernetes-apiservers|kubernetes-api-servers", name=~"no-op-writes[.].+[.]svc"}[10m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnWebhookFailing.md"
          summary: The API server's calls to churn-exporter's webhook fail.
          description: >-
            {{ humanizePercentage $value }} of the calls to {{ $labels.name }} fail. Those writes succeed, but go uncounted and may each wait a second.
      - alert: ChurnExporterDown
        expr: |-
          group by (cluster, job) (up{job="churn-exporter"} or max_over_time(churn_exporter_build_info[6h]))
          unless on (cluster, job)
          churn_exporter_build_info
        for: 15m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnExporterDown.md"
          summary: churn-exporter is not being scraped.
          description: >-
            Prometheus gets no metrics from churn-exporter in job {{ $labels.job }}, so write loops go unnoticed.
      - alert: ChurnExporterWatchesNothing
        # Until discovery has answered, there is no resource to report as failing.
        expr: |-
          group by (cluster, job, instance) (churn_exporter_build_info)
          unless on (cluster, job, instance)
          churn_exporter_resource_state{state="watching"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnExporterWatchesNothing.md"
          summary: churn-exporter runs, but watches no resource.
          description: >-
            churn-exporter at {{ $labels.instance }} in job {{ $labels.job }} has no watch open, so write loops go unnoticed.
      - alert: ChurnExporterResourceUnwatched
        # Without the state label, so that a watch that alternates between the two still fires.
        expr: |-
          group by (cluster, job, group, resource) (churn_exporter_resource_state{state=~"failing|syncing"} == 1)
        for: 30m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnExporterResourceUnwatched.md"
          summary: churn-exporter cannot keep a watch open.
          description: >-
            churn-exporter in job {{ $labels.job }} cannot list or watch {{ if eq $labels.resource "_other" }}resources past the series limit{{ else }}{{ $labels.resource }}{{ with $labels.group }}.{{ . }}{{ end }}{{ end }}, so writes to them are not counted.
      - alert: ChurnExporterGroupForbidden
        # An exporter that is forbidden most resources is a sidecar under its operator's account, and raises no alert.
        expr: |-
          count by (cluster, job, group) (
            churn_exporter_resource_state{state="forbidden"}
            and on (cluster, job, instance)
            avg by (cluster, job, instance) (
              churn_exporter_resource_state{state="forbidden"} or 0 * churn_exporter_resource_state
            ) < 0.5
          )
        for: 1h
        labels:
          severity: info
        annotations:
          runbook_url: "docs/runbooks/ChurnExporterGroupForbidden.md"
          summary: churn-exporter may not watch an API group.
          description: >-
            churn-exporter in job {{ $labels.job }} may not watch {{ $value }} of the resources in
            {{ with $labels.group }}{{ . }}{{ else }}the core group{{ end }}. If the group is new, upgrading the Helm release grants it.
      - alert: ChurnExporterConfigRefused
        expr: |-
          min by (cluster, job) (churn_exporter_config_last_reload_successful) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnExporterConfigRefused.md"
          summary: churn-exporter has refused its configuration.
          description: >-
            churn-exporter in job {{ $labels.job }} still uses its last good configuration, and will not start again until the new one is corrected.
      - alert: ChurnExporterDataShed
        expr: |-
          sum by (cluster, job, reason) (rate(churn_exporter_shed_total[10m])) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnExporterDataShed.md"
          summary: churn-exporter keeps discarding writes before counting them.
          description: >-
            churn-exporter in job {{ $labels.job }} keeps discarding writes (reason: {{ $labels.reason }}), so its rates are too low.
      - alert: ChurnExporterMemoryShort
        expr: |-
          max by (cluster, job) (churn_exporter_objects_given_up) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          runbook_url: "docs/runbooks/ChurnExporterMemoryShort.md"
          summary: churn-exporter has too little memory to compare every write.
          description: >-
            churn-exporter in job {{ $labels.job }} has evicted the contents of {{ $value }} objects to stay under its memory limit, so a loop on them may go unnoticed.
