# Has the Prometheus Operator scrape every sidecar in one namespace. Add the
# labels that your Prometheus selects monitors by.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: churn-exporter-sidecar
spec:
  selector:
    matchLabels:
      churn-exporter/sidecar: "true"
  podMetricsEndpoints:
    - port: churn-metrics
      # Without it, every write would carry the operator's own namespace.
      honorLabels: true
      # Prometheus would otherwise store each counter's created timestamp as a second series.
      metricRelabelings:
        - {sourceLabels: [__name__], regex: churn_.+_created, action: drop}
