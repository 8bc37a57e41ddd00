package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/manifestfuzz/manifestfuzz/envtest"
)

// rivals holds the median time of one case in each script.
type rivals struct{ helm, kubectl, kubeconform time.Duration }

func timeRivals(work, chart string) (r rivals, err error) {
	server, err := envtest.Start(context.Background(), envtest.Options{})
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	if err := errors.Join(writeKubeconfig(work, server.Config()), writeSchemas(work, server.Config())); err != nil {
		return r, err
	}
	const render = `helm template rel "$CHART" --namespace default --kube-version ` + envtest.DefaultVersion
	for script, median := range map[string]*time.Duration{
		render: &r.helm,
		render + ` | kubectl apply --dry-run=server --cache-dir "$WORK/cache" -f -`:                                     &r.kubectl,
		render + ` | kubeconform -ignore-missing-schemas -schema-location "$WORK/{{.ResourceKind}}.json" || [ $? = 1 ]`: &r.kubeconform,
	} {
		times := make([]time.Duration, 15)
		for i := range times {
			run := exec.Command("sh", "-c", script)
			run.Env = append(os.Environ(), "CHART="+chart, "WORK="+work, "KUBECONFIG="+filepath.Join(work, "kubeconfig"))
			began := time.Now()
			if output, err := run.CombinedOutput(); err != nil {
				return r, fmt.Errorf("%s: %w\n%s", script, err, output)
			}
			times[i] = time.Since(began)
		}
		slices.Sort(times)
		*median = times[len(times)/2]
	}
	return r, nil
}

func writeKubeconfig(work string, config *rest.Config) error {
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"bench": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{"bench": {Token: config.BearerToken}},
		Contexts:       map[string]*api.Context{"bench": {Cluster: "bench", AuthInfo: "bench"}},
		CurrentContext: "bench",
	}, filepath.Join(work, "kubeconfig"))
}

type schemas map[string]json.RawMessage

// writeSchemas gives kubeconform a file for each kind, so that it needs no network.
func writeSchemas(work string, config *rest.Config) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	data, err := client.RESTClient().Get().AbsPath("/openapi/v2").DoRaw(context.Background())
	var document struct{ Definitions schemas }
	if err := errors.Join(err, json.Unmarshal(data, &document)); err != nil {
		return err
	}
	for name := range document.Definitions {
		if !strings.Contains(name, ".v1.") {
			continue
		}
		used := schemas{}
		used.collect(name, document.Definitions)
		schema, err := json.Marshal(map[string]any{"$ref": "#/definitions/" + name, "definitions": used})
		kind := strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))
		if err := errors.Join(err, os.WriteFile(filepath.Join(work, kind+".json"), schema, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// collect adds a definition, and those that it refers to.
func (s schemas) collect(name string, all schemas) {
	if s[name] != nil {
		return
	}
	s[name] = all[name]
	for _, rest := range strings.Split(string(all[name]), `"#/definitions/`)[1:] {
		other, _, _ := strings.Cut(rest, `"`)
		s.collect(other, all)
	}
}
