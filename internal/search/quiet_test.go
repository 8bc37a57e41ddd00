package search_test

import (
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// In each, HERE is replaced: once by the author's word, and once by one that says nothing.
func TestWhatTheAuthorWroteBeatsAGuess(t *testing.T) {
	for name, c := range map[string]struct{ values, template, said, unsaid string }{
		"a list of choices": {"# HERE\nlogLevel: info", configMap + "data:\n  LEVEL: \"{{ .Values.logLevel }}\"\n  config.yml: |+\n    level: \"{{ .Values.logLevel | upper }}\"\n",
			"debug, info or error", "how much to log"},
		"a UUID": {"# HERE\ntenantId: ''", configMap + "{{ with .Values.tenantId }}  annotations: {tenant: {{ . }}}{{ end }}\n",
			"For example 00000000-0000-0000-0000-000000000000.", "The tenant."},
		"a placeholder": {"type: disk\nkey: HERE", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  a: YQ==\n{{ if eq .Values.type \"bucket\" }}  key: {{ quote .Values.key }}{{ end }}\n",
			"put-the-key-here", "not-base64"},
	} {
		for word, want := range map[string]bool{c.said: false, c.unsaid: true} {
			if findings := check(t, chart(t, strings.Replace(c.values, "HERE", word, 1), c.template), search.Options{Seed: 1}); len(findings) > 0 != want {
				t.Errorf("%s, with %q: got %+v", name, word, findings)
			}
		}
	}
}

func TestOurOwnValuesAreNotBlamed(t *testing.T) {
	for name, c := range map[string]struct{ values, template string }{
		"an empty map that stands for a number": {"terminationGracePeriodSeconds: {}",
			pod + "{{ if .Values.terminationGracePeriodSeconds }}  terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}{{ end }}\n"},
		"a count that gets its unit": {"", pod + "      resources:\n        limits:\n          cpu: {{ .Values.cpuLimMillicores | default 1000 }}m\n"},
		"manifests as text":          {"resources: {}", "{{ range $name, $text := .Values.resources }}\n---\n{{ $text }}\n{{ end }}"},
		"the start of a digest": {"tag: v1",
			pod + "      workingDir: /{{ if eq (substr 0 7 (toString .Values.tag)) \"sha256:\" }}{{ .Values.tag }}{{ end }}\n"},
	} {
		for _, finding := range check(t, chart(t, c.values+"\na: b", reached+c.template), search.Options{Seed: 1}) {
			if finding.Severity == properties.High && finding.Kind != properties.ValueDropped {
				t.Errorf("%s: got %+v", name, finding)
			}
		}
	}
}
