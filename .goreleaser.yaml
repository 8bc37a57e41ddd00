version: 2
project_name: manifestfuzz
builds:
  - main: ./cmd/manifestfuzz
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
archives:
  # Without a version in the name, a script can ask for the latest release.
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    files: [LICENSE, README.md]
checksum:
  name_template: checksums.txt
