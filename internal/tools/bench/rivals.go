package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
)

// rivals holds the median time of one case in each script.
type rivals struct{ helm, kubectl, kubeconform time.Duration }

func timeRivals(work, chart string) (r rivals, err error) {
	server, err := envtest.Start(context.Background(), envtest.Options{})
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	if err := errors.Join(writeKubeconfig(work, server.Config()), cluster.WriteSchemas(work, server.Config())); err != nil {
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
