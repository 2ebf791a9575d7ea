# Adds churn-exporter to an operator's Pod, with the tap. Use it in place of patch.yaml.
# Set the image, --resources, the metrics URL and the name of the operator's container, then:
#
#   kubectl -n NAMESPACE patch deployment OPERATOR --patch-file patch-tap.yaml
#
# The operator then reaches the API server through the sidecar, and not at all while that is down.
spec:
  template:
    metadata:
      labels:
        churn-exporter/sidecar: "true"
    spec:
      volumes:
        - name: churn-tap
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
      containers:
        - name: manager
          env:
            - {name: KUBECONFIG, value: /var/run/churn-tap/kubeconfig}
          volumeMounts:
            - {name: churn-tap, mountPath: /var/run/churn-tap, readOnly: true}
      # A native sidecar, which needs Kubernetes 1.29, starts before the operator and stops after it.
      initContainers:
        - name: churn-exporter
          image: churn-exporter:0.1.0
          restartPolicy: Always
          args:
            - serve
            - --fallback-namespaces=$(POD_NAMESPACE)
            # Name what the operator may list and watch. The tap sees all of its own requests in any case.
            - --resources=configmaps,deployments.apps
            - --tap.listen-address=127.0.0.1:9782
            - --tap.kubeconfig-out=/var/run/churn-tap/kubeconfig
            # Remove this line if the operator serves no metrics without authentication.
            - --workqueue.metrics-url=http://127.0.0.1:8080/metrics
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
          volumeMounts:
            - {name: churn-tap, mountPath: /var/run/churn-tap}
          # This holds the operator back until the kubeconfig is there. No other probe: a restart would cut the operator off.
          startupProbe:
            httpGet: {path: /readyz, port: churn-metrics}
            periodSeconds: 1
            failureThreshold: 300
          # No CPU limit: throttling would slow each of the operator's requests.
          resources:
            requests:
              cpu: 100m
              memory: 192Mi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
