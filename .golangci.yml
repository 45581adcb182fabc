version: "2"
run:
  allow-serial-runners: true
  build-tags: [integration]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 20
    lll:
      line-length: 120
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test's expected output and its table of cases read better whole.
      - path: _test\.go$
        linters: [gocognit, lll]
formatters:
  enable: [gofmt]
