# The built-in configuration. A --config file has the same form; docs/findings.md explains it.
thresholds:
  minSpan: 20s
  no-op-loop: {count: 5, within: 10m}
  reorder-loop: {count: 5, within: 10m}
  manyObjects: {count: 60, within: 1m}
  fight: {count: 3, within: 1h}
  growth: {count: 20, within: 30m}
  recreate-loop: {count: 5, within: 10m}
  runaway: {count: 20, within: 10m}
  wake-storm: {count: 60, within: 1m}
  read-loop: {count: 10, within: 1m}
  # These four go by harm and drive unless a file sets them. Here they only complete one that it sets in part.
  timestamp-loop: {count: 10, within: 1m}
  flip-flop: {count: 10, within: 1m}
  volatile-value: {count: 10, within: 1m}
  rejected-loop: {count: 10, within: 1m}

# Only what no rule can tell from a loop: what is fast by design, and what follows other objects that it does not own.
# A resource that ends in a dot is of the core group.
expected:
  # Leader election renews every 2 s by default, and some tune it to 1 s.
  - resource: leases.coordination.k8s.io
    path: [spec.renewTime, metadata.annotations]
    pattern: [timestamp-loop, volatile-value]
    maxPerMinute: 120
  # A Lease used as a lock changes hands by design.
  - resource: [leases.coordination.k8s.io, leasecandidates.coordination.k8s.io]
    maxPerMinute: 60
  - resource: "*"
    path: metadata.annotations["control-plane.alpha.kubernetes.io/leader"]
    maxPerMinute: 120

  # A kubelet reports every 10 s at most by default, and every 4 s when tuned for fast failover.
  - resource: nodes.
    path: status
    controller: [_control-plane, _unknown]
    maxPerMinute: 30
  # Any agent's heartbeat grows with the cluster. Several controllers add and lift taints and cordons.
  - resource: nodes.
    path: ["status.conditions[*].lastHeartbeatTime", spec.taints, spec.unschedulable]
    maxPerMinute: 9
  # Metrics are sampled every 15 s by default, for each autoscaler.
  - resource: horizontalpodautoscalers.autoscaling
    path: [status, 'metadata.annotations["autoscaling.alpha.kubernetes.io/*']
    maxPerMinute: 30
  # A recorder counts up an Event each time that it happens again.
  - resource: [events., events.events.k8s.io]
    pattern: [timestamp-loop, volatile-value, flip-flop]
    maxPerMinute: 60

  # These follow containers and Pods, which a watch may not see and a large rollout makes fast.
  - resource: pods.
    path: status
    controller: [_control-plane, _unknown]
    maxPerMinute: 60
  - resource: [endpointslices.discovery.k8s.io, endpoints.]
    path: [endpoints, subsets, 'metadata.annotations["endpoints.kubernetes.io/*']
    controller: [kube-controller-manager, "sa:kube-system/endpoint*", "*.k8s.io", k3s, kubelite, _unknown]
    maxPerMinute: 1200
  - resource: ["*.apps", "*.batch", replicationcontrollers., poddisruptionbudgets.policy, resourcequotas., namespaces.]
    path: status
    controller: [_control-plane, _unknown]
    maxPerMinute: 1200
  # Kubernetes makes as many of these as the workloads and the nodes ask for, and some under their old names.
  - resource: [pods., endpointslices.discovery.k8s.io, persistentvolumeclaims.]
    pattern: runaway
    controller: [_control-plane, _unknown]
    maxPerMinute: 6000
  - resource: [nodes., csinodes.storage.k8s.io, persistentvolumes., nodeclaims.karpenter.sh]
    pattern: runaway
    maxPerMinute: 600
  - resource: [endpoints., volumeattachments.storage.k8s.io]
    pattern: recreate-loop
    controller: [_control-plane, _unknown]
    maxPerMinute: 600

  # These sum up other objects, and so follow their coming and going.
  - resource: [gateways.gateway.networking.k8s.io, clusterresourcequotas.quota.openshift.io, "*queues.kueue.x-k8s.io", nodepools.karpenter.sh]
    path: ["status.listeners[*].attachedRoutes", status.total, status.namespaces, status.*Workloads, status.flavors*, status.resources]
    maxPerMinute: 600
  - resource: application*.argoproj.io
    path: status
    pattern: timestamp-loop
    maxPerMinute: 9
  - resource: application*.argoproj.io
    path: status
    maxPerMinute: 30
