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
        - name: churn-tap-token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - downwardAPI:
                  items:
                    - {path: namespace, fieldRef: {fieldPath: metadata.namespace}}
      containers:
        - name: manager
          # These point the Pod's in-cluster settings at the tap. Most clients would prefer a KUBECONFIG to them.
          env:
            - {name: KUBERNETES_SERVICE_HOST, value: 127.0.0.1}
            - {name: KUBERNETES_SERVICE_PORT, value: "9782"}
            - {name: KUBECONFIG, $patch: delete}
          volumeMounts:
            # The sidecar writes a ca.crt here that also holds its own certificate, and links to the token below.
            - name: churn-tap
              subPath: kubeconfig.serviceaccount
              mountPath: /var/run/secrets/kubernetes.io/serviceaccount
              readOnly: true
            - name: churn-tap-token
              mountPath: /var/run/secrets/kubernetes.io/serviceaccount/pod
              readOnly: true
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
          # This holds the operator back until the certificate is there. No other probe: a restart would cut the operator off.
          startupProbe:
            httpGet: {path: /readyz, port: churn-metrics}
            periodSeconds: 1
            failureThreshold: 300
          # No CPU limit: throttling would slow each of the operator's requests.
          # Near the memory limit the informers evict objects. Raise it if ChurnExporterMemoryShort fires.
          resources:
            requests:
              cpu: 100m
              memory: 192Mi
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
