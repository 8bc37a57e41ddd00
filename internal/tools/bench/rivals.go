package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/tools/cluster"
)

const render = `helm template rel "$CHART" --namespace default --kube-version ` + envtest.DefaultVersion

// timeScript returns the median time of a shell command.
func timeScript(script string, environment ...string) (time.Duration, error) {
	times := make([]time.Duration, 9)
	for i := range times {
		run := exec.Command("sh", "-c", script)
		run.Env = append(os.Environ(), environment...)
		began := time.Now()
		if output, err := run.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%.600s", script, err, output)
		}
		times[i] = time.Since(began)
	}
	return median(times, cmp.Compare), nil
}

// timeServerStart returns the median time until a new server has answered its first question.
func timeServerStart() (time.Duration, error) {
	ctx, times := context.Background(), make([]time.Duration, 3)
	for i := range times {
		began := time.Now()
		server, err := envtest.Start(ctx, envtest.Options{})
		if err != nil {
			return 0, err
		}
		_, err = server.APIVersions(ctx)
		times[i] = time.Since(began)
		if err := errors.Join(err, server.Stop()); err != nil {
			return 0, err
		}
	}
	return median(times, cmp.Compare), nil
}

// compareScripts times the scripts that people use in our place. Each judges one case a run.
func compareScripts(chart string, ours measured) (err error) {
	empty, err := cluster.Start(context.Background())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, empty.Stop()) }()
	if err := empty.WriteSchemas(); err != nil {
		return err
	}
	for _, rival := range []struct{ name, script string }{
		{"kubectl", `kubectl apply --dry-run=server -f -`},
		{"kubeconform", `kubeconform -ignore-missing-schemas -schema-location "$SCHEMAS/{{.ResourceKind}}.json" || [ $? = 1 ]`},
	} {
		theirs, err := timeScript(render+" | "+rival.script, append(empty.Environment(), "CHART="+chart)...)
		if err != nil {
			return err
		}
		fmt.Printf("  helm | %s: %.1f cases a second; we judge %.0f times as many\n",
			rival.name, 1/theirs.Seconds(), float64(ours.cases)*float64(theirs)/float64(ours.wall))
	}
	return nil
}
