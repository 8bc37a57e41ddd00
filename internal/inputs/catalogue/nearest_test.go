package catalogue

import (
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func TestNearestNamesOnlyALikelySlip(t *testing.T) {
	among := lo.Map(strings.Fields(`replicaCount image.tag api.port hpa.enabled resources.operator.cpu controller.affinity webhook.tls.key enabled
		webhook.affinity web.api.port web.hpa.scaled grafana.resources nodeExporter.enabled prometheus-node-exporter.resources resources.metricServer`),
		func(name string, _ int) pipelines.Input { return pipelines.Input{Name: name} })
	for name, want := range map[string]string{
		"replicaCuont": "replicaCount", "imaeg.tag": "image.tag", "tag": "image.tag", "affinity": "controller.affinity",
		"operator.resources": "resources.operator", "server.replicaCount": "replicaCount",
		"nodeExporter.resources": "prometheus-node-exporter.resources", "metricsServer.resources": "resources.metricServer",
		"api.ready": "", "affinity.terms[0].key": "", "db.port": "", "web.api.scaled": "",
	} {
		if got, _ := NamesOf(among).Nearest(name); got != want {
			t.Errorf("%s is taken for %q, want %q", name, got, want)
		}
	}
}
