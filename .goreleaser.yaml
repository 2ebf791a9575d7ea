# hack/dist.sh runs this as a snapshot, which publishes nothing. Every time in an archive is the commit's, so that two builds are equal.
# It comes from the script, because GoReleaser takes the present time in a checkout that has no remote.
version: 2
project_name: churn-exporter
dist: .tools/goreleaser

builds:
  - binary: churn-exporter
    main: ./cmd/churn-exporter
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    mod_timestamp: "{{ .Env.COMMIT_SECONDS }}"
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    # A copy and no link, which a zip file cannot hold. As a second build, it would stand in the archive in no fixed order.
    hooks:
      post:
        - mkdir -p ".tools/plugins/{{ .Os }}_{{ .Arch }}"
        - cp "{{ .Path }}" ".tools/plugins/{{ .Os }}_{{ .Arch }}/kubectl-churn{{ .Ext }}"

archives:
  - formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - src: ".tools/plugins/{{ .Os }}_{{ .Arch }}/*"
        strip_parent: true
        info: {owner: root, group: root, mode: 0755, mtime: "{{ .Env.COMMIT_DATE }}"}
      - src: LICENSE
        info: {owner: root, group: root, mode: 0644, mtime: "{{ .Env.COMMIT_DATE }}"}

snapshot:
  version_template: "{{ .Env.VERSION }}"

# hack/dist.sh sums the chart and the rules as well.
checksum: {disable: true}
changelog: {disable: true}
release: {disable: true}
