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
  # action.yml and the manual's steps download the archives by this name.
  - name_template: "plangate_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [README.md, CHANGELOG.md, schema/*]
    format_overrides:
      - {goos: windows, formats: [zip]}

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  draft: true
  github: {owner: plangate, name: plangate}
