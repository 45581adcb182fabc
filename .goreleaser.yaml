version: 2
project_name: plangate

builds:
  - main: ./cmd/plangate
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/plangate/plangate/internal/cli.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [README.md, CHANGELOG.md, schema/*]
    format_overrides:
      - {goos: windows, formats: [zip]}

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  draft: true
  github: {owner: plangate, name: plangate}
