package choose_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

func TestDomain(t *testing.T) {
	const (
		guessed, fromSinks = choose.Guessed, choose.FromSinks
		fromName, declared = choose.FromName, choose.Declared
		container          = "spec.containers[0]"
	)
	within := func(before, field, after string) choose.Sink {
		path, err := pipelines.ParsePath(field)
		if err != nil {
			t.Fatal(err)
		}
		return choose.Sink{Field: path, Before: before, After: after, Whole: before+after == ""}
	}
	at := func(fields ...string) (sinks []choose.Sink) {
		for _, field := range fields {
			sinks = append(sinks, within("", field, ""))
		}
		return sinks
	}
	block := func(before, field, after string) []choose.Sink {
		sink := within(before, field, after)
		sink.Block = true
		return []choose.Sink{sink}
	}
	ofKind := func(kind, field string) []choose.Sink {
		sink := within("", field, "")
		sink.Kind = kind
		return []choose.Sink{sink}
	}
	offered := pipelines.Origin{File: "values.yaml", Line: 1}
	type input = pipelines.Input
	tests := []struct {
		in        input
		sinks     []choose.Sink
		domain    string
		certainty choose.Certainty
		// common is listed as common, and unlikely is not common.
		common, unlikely any
	}{
		{in: input{Name: "port", Domain: "namespace"}, domain: "namespace", certainty: declared},
		{in: input{Name: "namespace", Enum: []any{"a", "b"}}, domain: "one-of", certainty: declared, common: "b", unlikely: "111"},
		{in: input{Name: "resources", Default: map[string]any{}}},
		{in: input{Name: "watchNamespaces", Default: []any{}}},

		{in: input{Name: "adminpassword"}, domain: "password", certainty: fromSinks, common: "#Winter24"},
		{in: input{Name: "sharedsecret"}, domain: "password", certainty: fromSinks, common: "#Winter24"},
		{in: input{Name: "sharedSecret", Doc: "The name of the Secret"}, domain: "password", certainty: fromSinks, unlikely: "#Winter24"},
		{in: input{Name: "slack.channelId", Doc: "An ID, or a name behind #"}, domain: "word", certainty: fromSinks, common: "#alerts"},
		{in: input{Name: "slack.channelId"}, domain: "identifier", certainty: fromSinks},
		{in: input{Name: "host"}, sinks: ofKind("VirtualService", "spec.hosts[0]"), domain: "ingress-host", certainty: fromSinks, common: "*.example.com"},
		{in: input{Name: "host"}, sinks: ofKind("Backup", "spec.hosts[0]"), domain: "host", certainty: fromSinks},
		{in: input{Name: "ssh.known_hosts", Default: ""}, domain: "file", certainty: fromSinks},
		{in: input{Name: "ssh.knownHosts[0]"}, domain: "host", certainty: fromSinks},
		{in: input{Name: "quota.max", Doc: "The quota, in bytes.", Uses: model.Printed}, domain: "size", certainty: fromSinks, common: int64(1000000)},
		{in: input{Name: "quota.note", Doc: "Shown with the number of bytes.", Uses: model.Printed}, domain: "text", certainty: fromSinks},
		{in: input{Name: "clientCAs.fresh"}, sinks: ofKind("Secret", "stringData.fresh"), domain: "password", certainty: fromSinks, common: "#Winter24", unlikely: int64(12345678)},
		{in: input{Name: "credentials.fresh"}, sinks: ofKind("Secret", "stringData.fresh"), domain: "password", certainty: fromSinks, common: int64(12345678)},
		{in: input{Name: "image.dask_worker"}, domain: "word", certainty: guessed},
		{in: input{Name: "tenantId", Default: "a3f09c1e77b2"}, domain: "word", certainty: guessed},
		{in: input{Name: "tenantId", Default: "", Doc: "32 hex digits"}, domain: "word", certainty: guessed},
		{in: input{Name: "tenantId", Default: "face"}, domain: "identifier", certainty: fromSinks, common: "0042"},
		{in: input{Name: "vault.role", Default: "", Doc: "Required if `vault.enabled` is set to `true`."}, domain: "word", certainty: guessed},
		{in: input{Name: "vault.strict", Default: "", Doc: "Set to `true` to refuse."}, domain: "word", certainty: fromSinks, common: "true"},
		{in: input{Name: "completions", Default: int64(1)}, sinks: at("spec.completions"), domain: "count", certainty: fromSinks, unlikely: int64(0)},
		{in: input{Name: "replicaPriority", Default: int64(100)}, domain: "integer", certainty: fromSinks, unlikely: int64(1000000)},
		{in: input{Name: "priority", Default: int64(100)}, sinks: at("value"), domain: "size", certainty: fromSinks, common: int64(1000000)},
		{in: input{Name: "retry_connect", Default: int64(3)}, domain: "count", certainty: fromSinks, common: int64(0)},
		{in: input{Name: "command", Default: "echo hello"}, domain: "text", certainty: fromSinks, common: `echo "status: ready"`, unlikely: "owner: night shift"},
		{in: input{Name: "command", Default: "serve"}, domain: "word", certainty: guessed},
		{in: input{Name: "useSecretName", Default: ""}, sinks: at(container + ".envFrom[0].secretRef.name"), domain: "name", certainty: fromName, unlikely: "true"},
		{in: input{Name: "useHostName", Default: ""}, sinks: at(container + ".env[0].value"), domain: "word", certainty: fromSinks, common: "true"},
		{in: input{Name: "retryDelay", Default: int64(3)}, domain: "count", certainty: fromSinks, unlikely: int64(0)},
		{in: input{Name: "cert", Doc: "A file in PEM format."}, sinks: []choose.Sink{within("--cert=", container+".args[0]", "")}, domain: "word", certainty: guessed},
		{in: input{Name: "cert", Doc: "A file in PEM format."}, sinks: at(container + ".env[0].value"), domain: "file", certainty: fromSinks},
		{in: input{Name: "tunnel.account", Default: ""}, domain: "identifier", certainty: fromSinks, unlikely: "482913"},
		{in: input{Name: "aws.account", Default: ""}, domain: "identifier", certainty: fromSinks, common: "482913"},
		{in: input{Name: "github.appId", Default: ""}, domain: "identifier", certainty: fromSinks, common: int64(482913)},
		{in: input{Name: "accountId", Default: "", Doc: "Your AWS account."}, domain: "identifier", certainty: fromSinks, common: "482913"},
		{in: input{Name: "tunnel.accountId", Default: ""}, domain: "identifier", certainty: fromSinks, unlikely: "482913"},
		{in: input{Name: "projectId", Default: "my-project"}, domain: "identifier", certainty: fromSinks, unlikely: "482913"},
		{in: input{Name: "timeoutMs", Default: int64(30000)}, domain: "count", certainty: fromSinks, unlikely: int64(1000000)},
		{in: input{Name: "timeoutMs"}, domain: "count", certainty: fromSinks, unlikely: int64(1000000)},
		{in: input{Name: "timeoutMs", Default: int64(300000)}, domain: "size", certainty: fromSinks, common: int64(1000000)},
		{in: input{Name: "retentionMs"}, domain: "size", certainty: fromSinks, common: int64(1000000)},
		{in: input{Name: "backlog", Default: int64(1024)}, domain: "count", certainty: fromSinks, unlikely: int64(1000000)},
		{in: input{Name: "credentialsJson", Default: ""}, sinks: at("stringData.a"), domain: "file", certainty: fromSinks, common: `{"type":"example"}`},
		{in: input{Name: "ballastMb", Default: int64(1024)}, domain: "count", certainty: fromSinks, unlikely: int64(1000000)},
		{in: input{Name: "debug", Default: ""}, domain: "word", certainty: fromSinks, common: "true"},
		{in: input{Name: "nodeSelector.key"}, sinks: []choose.Sink{{Key: true}}, domain: "label-key", certainty: fromSinks, unlikely: "1.10"},

		{in: input{Name: "enableFeature"}, domain: "boolean", certainty: fromSinks},
		{in: input{Name: "enableFeatures[0]"}, domain: "word", certainty: guessed},
		{in: input{Name: "enableFeatures[*]"}, domain: "word", certainty: guessed},

		{in: input{Name: "namespaceOverride", Default: ""}, domain: "namespace", certainty: fromName, common: "111"},
		{in: input{Name: "Home", Default: "shop"}, sinks: at("metadata.namespace"), domain: "namespace", certainty: fromName},
		{in: input{Name: "watchNamespaces", Default: "a,b"}, domain: "namespace", certainty: fromSinks},
		{in: input{Name: "namespaceSelector", Default: ""}, domain: "word", certainty: guessed},
		{in: input{Name: "vault.namespace", Default: ""}, domain: "word", certainty: guessed},

		{in: input{Name: "nameOverride", Default: ""}, sinks: at("metadata.labels.app"), domain: "dns-label", certainty: fromSinks, unlikely: "111"},
		{in: input{Name: "portName", Default: "http"}, domain: "dns-label", certainty: fromSinks},
		{in: input{Name: "auth.existingSecret", Default: ""}, domain: "name", certainty: fromName},
		{in: input{Name: "volumes[0].name"}, sinks: at("spec.volumes[0].name", "spec.volumes[0].secret.secretName"),
			domain: "name", certainty: fromName, common: "example.com-tls"},
		{in: input{Name: "volumes[0].name"}, sinks: at("spec.volumes[0].name"), domain: "dns-label", certainty: fromSinks},
		{in: input{Name: "secretName"}, sinks: at("metadata.name", "spec.volumes[0].secret.secretName"), domain: "name", certainty: fromSinks},

		{in: input{Name: "image.tag", Default: ""}, domain: "image-tag", certainty: fromName, common: "1.10"},
		{in: input{Name: "Version", Default: "v1"}, sinks: []choose.Sink{within("app:", container+".image", "")},
			domain: "image-tag", certainty: fromSinks, common: "1.10", unlikely: int64(20240101)},
		{in: input{Name: "basicAuth.user", Default: ""}, domain: "identifier", certainty: fromSinks, unlikely: "482913"},
		{in: input{Name: "image.tagSuffix", Default: ""}, domain: "word", certainty: guessed},
		{in: input{Name: "image.registry", Default: "registry.example.com:5000"}, domain: "repository", certainty: fromSinks},
		{in: input{Name: "apiVersion", Default: "v1"}, domain: "word", certainty: guessed},

		{in: input{Name: "hostNetwork"}, domain: "boolean", certainty: fromSinks},
		{in: input{Name: "mail.useTls", Default: true}, domain: "boolean", certainty: fromName, common: false},
		{in: input{Name: "replicaCount", Default: int64(1)}, domain: "count", certainty: fromSinks, common: int64(0), unlikely: int64(1000000)},
		{in: input{Name: "probe.periodSeconds", Default: int64(10)}, domain: "count", certainty: fromSinks, unlikely: int64(0)},
		{in: input{Name: "timeout", Default: int64(10), Doc: "Set to 0 to wait for ever."}, domain: "count", certainty: fromSinks, common: int64(0)},
		{in: input{Name: "timeout", Default: int64(10), Doc: "Since 0.4, 10 is enough."}, domain: "count", certainty: fromSinks, unlikely: int64(0)},
		{in: input{Name: "maxItems", Default: int64(50)}, domain: "size", certainty: fromSinks, common: int64(1000000)},
		{in: input{Name: "runAsUser", Default: int64(65534)}, domain: "size", certainty: fromSinks, common: int64(0)},
		{in: input{Name: "db.port", Default: "5432"}, domain: "port", certainty: fromSinks, common: int64(5433), unlikely: int64(0)},
		{in: input{Name: "httpGet.port", Default: "http"}, domain: "word", certainty: guessed},
		{in: input{Name: "tracing.sampleRate"}, domain: "ratio", certainty: fromSinks, common: int64(0)},
		{in: input{Name: "rollingUpdate.maxUnavailable", Default: int64(0)}, domain: "int-or-percent", certainty: fromSinks, common: "25%"},
		{in: input{Name: "surge", Default: "25%"}, sinks: at("rollingUpdate.maxSurge"), domain: "int-or-percent", certainty: fromSinks, common: int64(1)},
		{in: input{Name: "watermark", Default: "85%"}, domain: "int-or-percent", certainty: fromSinks, unlikely: int64(1)},
		{in: input{Name: "parallel", Uses: model.Printed, Doc: "(int) Jobs at once"}, domain: "count", certainty: fromSinks, unlikely: int64(0)},
		{in: input{Name: "timeout", Uses: model.Printed, Doc: "How long to wait, in seconds"}, domain: "count", certainty: fromSinks},
		{in: input{Name: "timeout", Uses: model.Printed, Doc: "How long to wait"}, domain: "duration", certainty: fromSinks},
		{in: input{Name: "maxResources", Uses: model.Printed | model.Serialized}, domain: "word", certainty: guessed},
		{in: input{Name: "interval", Default: int64(3600000)}, domain: "size", certainty: fromSinks, common: int64(1000000)},
		{in: input{Name: "interval", Default: int64(3600)}, domain: "count", certainty: fromSinks, unlikely: int64(1000000)},
		{in: input{Name: "peers", Examples: []any{"*"}}, sinks: at(container + ".env[0].value"), domain: "word", certainty: fromSinks, common: "*", unlikely: "111"},
		{in: input{Name: "strict", Examples: []any{"false"}}, sinks: at("data.STRICT"), domain: "word", certainty: fromSinks, common: "false"},
		{in: input{Name: "offset", Doc: "Where to start (default: 10)"}, sinks: at("data.OFFSET"), domain: "word", certainty: fromSinks, common: "10"},
		{in: input{Name: "offset", Doc: "Where to start, e.g. 10 lines"}, sinks: at("data.OFFSET"), domain: "word", certainty: guessed},
		{in: input{Name: "peers", Examples: []any{"[<peer>]"}}, sinks: at("data.PEERS"), domain: "word", certainty: guessed},
		{in: input{Name: "peers", Examples: []any{"[a, b]"}}, sinks: at("spec.peers"), domain: "word", certainty: guessed},
		{in: input{Name: "limits.cpu", Default: "500m"}, domain: "quantity", certainty: fromSinks, common: 0.5, unlikely: "1Gi"},
		{in: input{Name: "scrapeInterval", Default: "500m"}, domain: "duration", certainty: fromSinks},
		{in: input{Name: "backup.schedule", Default: ""}, domain: "cron", certainty: fromSinks, common: "*/5 * * * *"},

		{in: input{Name: "ports.web.hostIP"}, domain: "address", certainty: fromSinks, common: "::"},
		{in: input{Name: "service.loadBalancerIP", Default: ""}, domain: "address", certainty: fromSinks, unlikely: "::"},
		{in: input{Name: "listen", Default: ":8080"}, domain: "endpoint", certainty: fromSinks, common: "[::]:8081"},
		{in: input{Name: "site", Default: "a.example.com"}, sinks: at("spec.rules[0].host"), domain: "ingress-host", certainty: fromSinks, common: "*.example.com"},
		{in: input{Name: "db.host", Default: "db"}, domain: "host", certainty: fromSinks, unlikely: "*.example.com"},
		{in: input{Name: "metricsPath", Default: "/metrics"}, domain: "path", certainty: fromSinks},
		{in: input{Name: "endpoint", Default: "https://example.com"}, domain: "url", certainty: fromSinks},

		{in: input{Name: "database.password", Default: "change-me"}, sinks: at("stringData.password"), domain: "password", certainty: fromSinks, common: "red #7 teapot"},
		{in: input{Name: "database.passwordKey", Default: "password"}, domain: "word", certainty: guessed},
		{in: input{Name: "secretKey", Default: ""}, sinks: at(container + ".env[0].valueFrom.secretKeyRef.key"), domain: "word", certainty: fromSinks},
		{in: input{Name: "secretKey", Default: ""}, sinks: at("data.key"), domain: "password", certainty: fromSinks},
		{in: input{Name: "accountId", Default: "trial"}, domain: "identifier", certainty: fromSinks, common: int64(482913)},
		{in: input{Name: "TENANT_ID", Default: "north", Types: pipelines.String}, sinks: at("metadata.labels.tenant"),
			domain: "identifier", certainty: fromSinks, common: "0042"},
		{in: input{Name: "sidecar.labelValue", Default: ""}, domain: "label-value", certainty: fromSinks, common: "12"},
		{in: input{Name: "command[0]"}, domain: "argument", certainty: fromSinks, unlikely: "--config=kind: Pod"},
		{in: input{Name: "command[1]"}, domain: "argument", certainty: fromSinks, common: "--config=kind: Pod"},
		{in: input{Name: "iopsPerGB", Default: int64(10)}, domain: "integer", certainty: fromSinks, unlikely: int64(0)},
		{in: input{Name: "weight", Default: int64(10)}, domain: "integer", certainty: fromSinks, common: int64(0)},
		{in: input{Name: "customConfig[0]"}, sinks: block("", `data["redis.conf"]`, "\n"), domain: "word", certainty: guessed},
		{in: input{Name: "vpcId", Default: ""}, domain: "word", certainty: guessed},
		{in: input{Name: "generateId", Default: "Off"}, domain: "word", certainty: guessed},
		{in: input{Name: "bindAddr", Default: ""}, domain: "address", certainty: fromSinks, common: "::"},
		{in: input{Name: "bindAddr", Default: "", Doc: `Where to listen (default ":8080").`}, domain: "endpoint", certainty: fromSinks, unlikely: "::"},
		{in: input{Name: "targetVersions", Default: "", Doc: "For example: k8s=v1.20.0"}, domain: "word", certainty: guessed},
		{in: input{Name: "electionID", Default: ""}, domain: "word", certainty: guessed},

		{in: input{Name: "note", Default: "managed"}, domain: "text", certainty: fromSinks, common: "owner: night shift"},
		{in: input{Name: "config.gitCommitUser", Default: ""}, sinks: at(`data["git.user"]`), domain: "text", certainty: fromSinks, common: "release bot #2"},
		{in: input{Name: "logLevel", Default: "info"}, sinks: at(container + ".env[0].value"), domain: "word", certainty: guessed, unlikely: "a: b"},
		{in: input{Name: "env.logFormat", Default: "json"}, sinks: at(container + ".env[0].value"), domain: "word", certainty: guessed},
		{in: input{Name: "env.MODE", Default: "fast"}, domain: "env-value", certainty: fromSinks, common: "true"},
		{in: input{Name: "env.DB_PASSWORD", Default: "", Origin: offered}, domain: "password", certainty: fromSinks, unlikely: "true"},
		{in: input{Name: "env.BUCKET", Origin: offered}, domain: "word", certainty: guessed},
		{in: input{Name: "auth.keys.password", Default: "password"}, domain: "word", certainty: guessed},
		{in: input{Name: "oauth.clientId", Default: ""}, domain: "identifier", certainty: fromSinks, unlikely: "0042"},
		{in: input{Name: "oauth.clientId", Default: "4711"}, domain: "identifier", certainty: fromSinks, common: "0042"},
		{in: input{Name: "gitea.user", Default: ""}, domain: "identifier", certainty: fromSinks, unlikely: "482913"},
		{in: input{Name: "remoteWrite.username", Default: ""}, domain: "identifier", certainty: fromSinks, common: "482913"},
		{in: input{Name: "maxIdleConns", Default: int64(100)}, domain: "count", certainty: fromSinks, unlikely: int64(1000000)},
		{in: input{Name: "maxConcurrentReconciles", Default: int64(1)}, domain: "count", certainty: fromSinks, unlikely: int64(0)},
		{in: input{Name: "proxyUrl", Default: "", Examples: []any{"URL of a proxy to scrape through."}}, domain: "url", certainty: fromSinks},
		{in: input{Name: "image.tag", Default: strings.Repeat("c37d", 16)}, sinks: []choose.Sink{within("web@sha256:", container+".image", "")}, domain: "word", certainty: guessed},
		{in: input{Name: "image.digest", Default: ""}, sinks: []choose.Sink{within("web:", container+".image", "")}, domain: "digest", certainty: fromSinks},
		{in: input{Name: "extraEnv[*].value"}, domain: "env-value", certainty: fromSinks},
		{in: input{Name: "extraEnv[0].name"}, sinks: at(container + ".env[0].name"), domain: "word", certainty: fromSinks},
		{in: input{Name: "extraArgs[0]"}, domain: "argument", certainty: fromSinks, common: "--config=kind: Pod"},
		{in: input{Name: "params[0].additionalMetricsRelabels.rack"}, domain: "label-value", certainty: fromSinks, common: "12"},
		{in: input{Name: `podAnnotations["example.com/port"]`}, domain: "annotation", certainty: fromSinks, common: "9090"},
		{in: input{Name: "nodes[0].id", Default: "1"}, domain: "identifier", certainty: fromSinks},
		{in: input{Name: "nodes[0].id", Default: "1", Uses: model.Counted}, domain: "count", certainty: guessed},
		{in: input{Name: "targetLabels[0]"}, domain: "label-key", certainty: fromSinks},
		{in: input{Name: "component", Default: "web"}, sinks: at("metadata.labels.component"), domain: "label-value", certainty: fromSinks, unlikely: "12"},
		{in: input{Name: "peer.labels.app", Default: "web", Origin: offered}, domain: "label-value", certainty: fromSinks, unlikely: "12"},
		{in: input{Name: "peer.labels.rack", Default: "a", Origin: offered}, domain: "label-value", certainty: fromSinks, common: "12"},
		{in: input{Name: "scripts.fresh"}, sinks: at("data.fresh"), domain: "file", certainty: fromSinks},
		{in: input{Name: "settings.fresh"}, sinks: at("data.fresh"), domain: "env-value", certainty: fromSinks},

		{in: input{Name: "Rules", Default: "keep"}, sinks: block("", "data.rules", "\n"), domain: "file", certainty: fromSinks, common: "listen 8080\nworkers 4"},
		{in: input{Name: "Rules", Default: "keep"}, sinks: block("rules = ", `data["app.conf"]`, "\n"), domain: "word", certainty: guessed},
		{in: input{Name: "hostsFile", Default: "192.0.2.10 alpha"}, domain: "file", certainty: fromSinks},
		{in: input{Name: "certFile", Default: ""}, domain: "path", certainty: fromSinks},
		{in: input{Name: "extra", Default: "a: 1\nb: 2"}, sinks: at("spec.affinity"), domain: "file", certainty: guessed},
	}
	for _, test := range tests {
		d, certainty := choose.Domain(test.in, test.sinks)
		if d.Name() != test.domain || certainty != test.certainty {
			t.Errorf("%s: got %s at certainty %d, want %s at %d", test.in.Name, cmp.Or(d.Name(), "none"), certainty, test.domain, test.certainty)
			continue
		}
		if test.common != nil && !slices.Contains(d.Common(), test.common) {
			t.Errorf("%s: %#v is not among the common values %#v", test.in.Name, test.common, d.Common())
		}
		if test.unlikely != nil && d.IsCommon(test.unlikely) {
			t.Errorf("%s: %#v counts as common", test.in.Name, test.unlikely)
		}
		if test.domain != "" && len(d.Harmless()) < 2 {
			t.Errorf("%s: too few markers: %#v", test.in.Name, d.Harmless())
		}
	}
}
