# The built-in configuration. A --config file has the same form; docs/config.md explains it.
thresholds:
  minSpan: 20s
  minQuiet: 1m

  # Nothing changed.
  no-op-loop: {count: 5, within: 10m}
  reorder-loop: {count: 5, within: 10m}
  load: {count: 10, within: 1m}
  timestamp-loop: {count: 10, within: 1m}
  heartbeat: {count: 45, within: 1m}
  manyObjects: {count: 60, within: 1m}
  allObjects: {count: 300, within: 1m}

  # It was undone, or it came back.
  fight: {count: 3, within: 1h}
  flip-flop: {count: 10, within: 1m}
  slowFlipFlop: {count: 5, within: 1h}

  # It was made again.
  recreate-loop: {count: 5, within: 15m}
  replacements: {count: 5, within: 2h}
  runaway: {count: 20, within: 30m}

  # It was asked again.
  rejected-loop: {count: 10, within: 1m}
  slowRefusals: {count: 10, within: 10m}
  blockedEvictions: {count: 20, within: 1m}
  read-loop: {count: 10, within: 1m}
  lists: {count: 60, within: 1m}
  gets: {count: 240, within: 1m}

  # Harm that needs no proof.
  restarts: {count: 5, within: 2h}
  frequentRestarts: {count: 20, within: 1h}
  growth: {count: 20, within: 30m}
  volatile-value: {count: 100, within: 1m}
  manyValues: {count: 240, within: 1m}
  pile: {count: 1000, within: 24h}
  wake-storm: {count: 60, within: 1m}

# The heartbeats that the Kubernetes API defines.
expected:
  # Leader election renews every 2 s by default, and some tune it to 1 s. A Lease also changes hands by design.
  - resource: [leases.coordination.k8s.io, leasecandidates.coordination.k8s.io]
    maxPerMinute: 120
  # A recorder counts up an Event each time that it happens again.
  - resource: [events., events.events.k8s.io]
    pattern: [timestamp-loop, volatile-value, flip-flop]
    maxPerMinute: 60
