version: "2"
run:
  timeout: 15m
  build-tags: [browser]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-strings
        - name: indent-error-flow
        - name: var-naming
  exclusions:
    rules:
      # Users' kustomizations still hold the deprecated fields.
      - path: pipelines/kustomize/
        text: SA1019
      # The table of rules is a list of facts.
      - path: internal/rank/
        text: ST1001
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
