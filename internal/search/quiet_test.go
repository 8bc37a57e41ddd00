package search_test

import (
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/search"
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
