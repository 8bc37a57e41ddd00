package fuzz_test

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const stillFails = "a saved failure still fails"

func TestAllDriversShareWhatTheFuzzerSaves(t *testing.T) {
	t.Parallel()
	p := newProject(t, numericNamespace().Broken)
	p.test(1, "nothing was checked", "TestReplay")
	p.fuzz(1, "metadata.namespace", "FuzzStore", 1000)
	p.wantShortNamespace(p.corpus())
	for _, name := range []string{"TestStore", "FuzzStore", "TestReplay"} {
		if out := p.test(1, stillFails, name); strings.Count(out, "manifestfuzz: ") != 1 {
			t.Errorf("%s reports more than the saved failure:\n%s", name, out)
		}
	}
	p.run(1, "metadata.namespace", "manifestfuzz", "replay", "store")

	p.put(numericNamespace().Mended)
	p.run(0, "", "manifestfuzz", "replay", "store")
	p.test(0, "PASS", "(TestStore|FuzzStore|TestReplay)")
	p.fuzz(0, "the workers judged", "FuzzStore", 1000)

	p.put(fstest.MapFS{
		"store.yaml.tmpl": {Data: []byte(configMap + "  namespace: {{ quote .Home }}\n")},
		"values.yaml":     {Data: []byte("Home: shop\n")},
	})
	p.test(1, "is stale", "TestStore")
}

func TestRunShrinksWhatOnlyMutationFinds(t *testing.T) {
	t.Parallel()
	p := newProject(t, numericNamespace().Mended)
	p.test(0, "PASS", "FuzzUnlisted")
	p.fuzz(1, "buffer too small", "FuzzUnlisted", 1_000_000)
	if stored := p.entries(p.corpus()); len(stored) != 1 || len(stored[0].Value.(string)) != 41 {
		t.Errorf("got %+v, want the shortest note that fails", stored)
	}
}

func TestWhatTheFuzzerFindsForALegalInputCounts(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"FuzzRare": "%2", "FuzzProperty": "short does not hold"} {
		p := newProject(t, numericNamespace().Mended)
		p.fuzz(1, want, name, 100_000)
		p.test(1, stillFails, name)
	}
}

func TestAFailureAmongSplicedValuesIsReplayed(t *testing.T) {
	t.Parallel()
	p := newProject(t, numericNamespace().Mended)
	p.test(0, "PASS", "FuzzOffline")
	p.fuzz(1, "buffer too small", "FuzzOffline", 10_000)
	p.test(1, stillFails, "FuzzOffline")
}

func TestRunGoesOnWhileItCollects(t *testing.T) {
	t.Parallel()
	p := newProject(t, numericNamespace().Broken, "MANIFESTFUZZ_COLLECT=collected")
	p.fuzz(1, "execs: 300 ", "FuzzStore", 300)
	p.wantShortNamespace(filepath.Join(p.dir, "collected"))
	p.wantNothingSaved()
}

func TestTheCoordinatorJudgesWhatWorkersCannot(t *testing.T) {
	t.Parallel()
	p := newProject(t, numericNamespace().Broken, "SERVER=fails on 111")
	p.fuzz(1, "metadata.namespace", "FuzzStore", 300)
	p.wantShortNamespace(p.corpus())
}

func TestAFaultOfTheServerIsNeverTheInputs(t *testing.T) {
	t.Parallel()
	const refused = "could not run: asking the API server: connection refused"
	for _, c := range []struct {
		mood   string
		status int
		want   string
	}{{"dead", 1, refused}, {"dead to workers", 1, refused}, {"dies", 1, refused}, {"stalls once", 0, "PASS"}} {
		t.Run(c.mood, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, numericNamespace().Mended, "SERVER="+c.mood)
			p.fuzz(c.status, c.want, "FuzzStore", 1000)
			p.wantNothingSaved()
		})
	}
	p := newProject(t, numericNamespace().Broken, "SERVER=dead")
	p.test(1, refused, "TestStore")
	p.wantNothingSaved()
}

func TestRunFailsIfItChecksNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, fstest.MapFS{"store.yaml.tmpl": {Data: []byte(configMap)}, "values.yaml": {Data: []byte("Namespace: shop\n")}})
	p.test(1, "nothing was checked", "FuzzStore")
}

func TestRunAndItsWorkersAskTheRealServerByDefault(t *testing.T) {
	t.Parallel()
	p := newProject(t, numericNamespace().Mended)
	p.fuzz(0, "the workers judged", "FuzzDefault", 200)
	p.put(fstest.MapFS{
		"store.yaml.tmpl": {Data: []byte(configMap + "  namespace: {{ quote .Home }}\ndatta: {}\n")},
		"values.yaml":     {Data: []byte("Home: shop\n")},
	})
	p.test(1, "datta", "FuzzDefault")
}

func TestOnlyARunThatAsksForItDoesWithoutAServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, numericNamespace().Mended, "MANIFESTFUZZ_OFFLINE=1", "KUBEBUILDER_ASSETS=", "MANIFESTFUZZ_CACHE="+t.TempDir())
	p.test(1, "could not run: no kube-apiserver", "TestDefault")
	p.test(0, "PASS", "(FuzzOffline|TestStore)")
}
