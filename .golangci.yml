version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - exptostd
    - fatcontext
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - godox
    - gosec
    - intrange
    - mirror
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    errcheck:
      exclude-functions:
        - (*github.com/coder/websocket.Conn).CloseNow
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck does this.
        # Starting the user's programs and opening the user's files is the job.
        - G204
        - G304
        - G702
        - G703
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test: { begin: false }
      tb: { name: false, begin: false }
      benchmark: { begin: false }

  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing.
    rules:
      # Tests talk only to servers of their own, with secrets of their own.
      - path: _test\.go$|^internal/testkit/
        linters: [gosec, noctx, gocognit]
      # A stand-in has the signature of what it stands in for.
      - path: _test\.go$
        linters: [unparam]
        text: '\$\d+ - result'

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tailgate-dev/tailgate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
