version: "2"

run:
  # The lock is machine-wide, and would fail a run in another checkout.
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
    - zerologlint
  settings:
    # Each layer lists the packages of this module that it may import. app and cmd may import all.
    depguard:
      rules:
        lib:
          list-mode: lax
          files: ["**/internal/lib/**", "!$test"]
          deny: &other-layers
            - pkg: churn-exporter/
              desc: data flows one way; see the layers in docs/architecture.md
          allow:
            - churn-exporter/internal/lib
        model:
          list-mode: lax
          files: ["**/internal/model/**", "**/internal/config/**", "!$test"]
          deny: *other-layers
          allow:
            - churn-exporter/internal/lib
            - churn-exporter/internal/model
        classify:
          list-mode: lax
          files: ["**/internal/classify/**", "!$test"]
          deny: *other-layers
          allow:
            - churn-exporter/internal/lib
            - churn-exporter/internal/model
            - churn-exporter/internal/classify
        input:
          list-mode: lax
          files: ["**/internal/informer/**", "**/internal/source/**", "!$test"]
          deny: *other-layers
          allow:
            - churn-exporter/internal/lib
            - churn-exporter/internal/model
            - churn-exporter/internal/classify
            - churn-exporter/internal/informer
            - churn-exporter/internal/source
        detect:
          list-mode: lax
          files: ["**/internal/detect/**", "!$test"]
          deny: *other-layers
          allow:
            - churn-exporter/internal/lib
            - churn-exporter/internal/model
            - churn-exporter/internal/classify
            - churn-exporter/internal/config
            - churn-exporter/internal/detect
        pipeline:
          list-mode: lax
          files: ["**/internal/pipeline/**", "!$test"]
          deny: *other-layers
          allow:
            - churn-exporter/internal/lib
            - churn-exporter/internal/model
            - churn-exporter/internal/classify
            - churn-exporter/internal/config
            - churn-exporter/internal/detect
            - churn-exporter/internal/pipeline
        output:
          list-mode: lax
          files: ["**/internal/http/**", "**/internal/view/**", "!$test"]
          deny: *other-layers
          allow:
            - churn-exporter/internal/lib
            - churn-exporter/internal/model
            - churn-exporter/internal/view
    errcheck:
      check-type-assertions: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Close, Flush and printing.
      - std-error-handling
    rules:
      # A wrong type in a test panics, which is the failure that is wanted.
      - path: _test\.go$
        linters: [errcheck]
        source: '\.\([\w\[\]*.]+\)'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [churn-exporter]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
