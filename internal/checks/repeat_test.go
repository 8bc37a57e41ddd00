package checks_test

import (
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/checks/repeat"
)

func TestAChartsListInTheOrderOfAMap(t *testing.T) {
	runTwins(t, repeat.Check, map[string]twin{
		"keys": {
			values:    "hosts: {a: 1, b: 2, c: 3, d: 4}",
			manifests: list{object("ConfigMap", "REL", `data: {hosts: {{ HERE | join "," | quote }} }`)},
			slip:      "keys .Values.hosts", want: "medium unstable-output ConfigMap", sound: list{"keys .Values.hosts | sortAlpha", "list (randAlpha 4)"},
		},
	})
}
