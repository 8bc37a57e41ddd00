package catalogue

import (
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func TestNearestNamesOnlyALikelySlip(t *testing.T) {
	among := lo.Map(strings.Fields(`replicaCount image.tag api.port hpa.enabled resources.operator.cpu controller.affinity webhook.tls.key enabled`),
		func(name string, _ int) pipelines.Input { return pipelines.Input{Name: name} })
	for name, want := range map[string]string{
		"replicaCuont": "replicaCount", "imaeg.tag": "image.tag", "tag": "image.tag", "affinity": "controller.affinity",
		"operator.resources": "resources.operator", "server.replicaCount": "replicaCount",
		"api.ready": "", "affinity.terms[0].key": "", "db.port": "",
	} {
		if got, _ := Nearest(name, among); got != want {
			t.Errorf("%s is taken for %q, want %q", name, got, want)
		}
	}
}
