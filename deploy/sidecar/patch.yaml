# Adds churn-exporter to an operator's Pod. Set the image and --resources, then:
#
#   kubectl -n NAMESPACE patch deployment OPERATOR --type json --patch-file patch.yaml
#
# It runs under the operator's service account and needs no RBAC of its own.
#
# A JSON patch, because a merge patch would put this container first, where
# `kubectl logs` and patches of containers/0 expect the operator.
- op: add
  path: /spec/template/metadata/labels/churn-exporter~1sidecar
  value: "true"
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: churn-exporter
    image: churn-exporter:0.1.0
    args:
      - serve
      # It watches every namespace if the operator may, and otherwise the Pod's own.
      - --fallback-namespaces=$(POD_NAMESPACE)
      # Name what the operator writes and may list and watch. Without this line, every
      # other resource is retried for ever, and each 403 is logged as the operator's.
      - --resources=configmaps,deployments.apps
      - --web.listen-address=:9780
      - --ui.listen-address=127.0.0.1:9781
    env:
      - name: POD_NAMESPACE
        valueFrom:
          fieldRef:
            fieldPath: metadata.namespace
    ports:
      - name: churn-metrics
        containerPort: 9780
    # No probes: a slow exporter must not take the operator out of its Service.
    resources:
      requests:
        cpu: 50m
        memory: 128Mi
      # Near this limit the informers evict objects. Raise it if ChurnExporterMemoryShort fires.
      limits:
        memory: 512Mi
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
      seccompProfile:
        type: RuntimeDefault
