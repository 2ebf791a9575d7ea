# README.md describes every value.

image:
  # No image is published. Build one, push it, and put its name here. The default
  # suits an image loaded straight into the nodes, as `kind load` does.
  repository: churn-exporter
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""
commonLabels: {}

watch:
  # Naming namespaces also replaces the ClusterRole with a Role in each.
  namespaces: []
  excludeNamespaces: []
  resources: []
  excludeResources: []
  secrets: false
  events: false

# The --config file, with its keys `thresholds`, `expected`, `controllers` and `teamLabel`.
config: {}

log:
  level: info
  format: json

serviceAccount:
  create: true
  name: ""
  annotations: {}

rbac:
  create: true
  # The API groups that Helm finds in the cluster are granted without being listed.
  extraGroups: []
  deniedGroups: []
  # Covers CRDs installed later. RBAC has no exceptions, so it covers Secrets too.
  wildcard: false
  rules: []

metrics:
  port: 9780
  scrapeAnnotations: true
  webConfigSecret: ""
  tls: false

ui:
  enabled: true
  port: 9781
  # The UI shows object contents, so exposing it needs webConfigSecret.
  expose: false
  webConfigSecret: ""
  showValues: false

admission:
  # Without it, the no-op writes that the API server drops have no known sender.
  enabled: false
  # A private GKE control plane reaches only 443 and 10250. On EKS Fargate the kubelet has this port.
  port: 10250
  rules: []
  excludeNamespaces:
    - kube-system
  excludeOwnNamespace: true
  realUpdates: []
  annotations:
    # Without it, AKS edits the namespaceSelector, and the next upgrade conflicts with it.
    admissions.enforcer/disabled: "true"
  certificate:
    # generated, certManager or existingSecret. A tool that renders the chart
    # without cluster access would get a new generated certificate at every sync.
    source: generated
    issuerRef: {}
    existingSecret: ""
    caBundle: ""

auditPolicy:
  enabled: false

service:
  annotations: {}

networkPolicy:
  enabled: false
  metricsFrom: []
  uiFrom: []
  admissionFrom: []
  egress: []

serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  endpoint: {}

prometheusRule:
  enabled: false
  labels: {}

rules:
  exporterJob: ""
  apiserverSelector: job=~"apiserver|kubernetes-apiservers|kubernetes-api-servers"
  # exported_namespace, where Prometheus overrides honorLabels, as OpenShift's user-workload monitoring does.
  namespaceLabel: namespace
  runbookBase: docs/runbooks
  uiURL: http://127.0.0.1:9781
  alertLabels: {}
  # Keeps the alerts about writes firing across a restart of the exporter. Set 0s for a Prometheus before 2.42.
  keepFiringFor: 10m
  alerts:
    noOpWritesHigh:
      enabled: true
      severity: warning
      for: 15m
      perSecond: 1
    timestampWritesHigh:
      enabled: true
      severity: warning
      for: 15m
      perSecond: 1
      requireFinding: true
    findingSustained:
      enabled: true
      severity: warning
      for: 30m
    rolloutLoop:
      enabled: true
      severity: warning
      for: 15m
    infoFindings:
      enabled: true
      severity: info
      for: 30m
    storageGrowing:
      enabled: true
      severity: warning
      for: 30m
      megabytesPerHour: 20
      objectsPerHour: 1000
    droppedWritesUnattributed:
      enabled: true
      severity: info
      for: 30m
      perSecond: 1
    webhookFailing:
      enabled: true
      severity: warning
      for: 15m
    exporterDown:
      enabled: true
      severity: warning
      for: 15m
    exporterWatchesNothing:
      enabled: true
      severity: warning
      for: 15m
    exporterResourceUnwatched:
      enabled: true
      severity: warning
      for: 30m
    exporterGroupForbidden:
      enabled: true
      severity: info
      for: 1h
    exporterConfigRefused:
      enabled: true
      severity: warning
      for: 5m
    exporterDataShed:
      enabled: true
      severity: warning
      for: 30m
    exporterMemoryShort:
      enabled: true
      severity: warning
      for: 15m

dashboards:
  enabled: false
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop:
      - ALL

# Generous, because a restart in the middle of a storm lists the whole cluster again.
livenessProbe:
  periodSeconds: 20
  timeoutSeconds: 5
  failureThreshold: 6

readinessProbe:
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 3

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
