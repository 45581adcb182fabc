version: "2"
run:
  build-tags: [integration]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
