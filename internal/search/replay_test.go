package search_test

import (
	"slices"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/envtest"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

func TestAZeroThatIsLeftOutFailsWithoutADefault(t *testing.T) {
	entry := corpus.Entry{Kind: "value-dropped", Severity: "low", Cause: "zero-as-unset", Input: "maxIdle", Value: int64(0), Domain: "count"}
	for test, want := range map[string]search.Status{".Values.maxIdle": search.Fails, `not (kindIs "invalid" .Values.maxIdle)`: search.Passes} {
		pipeline := chart(t, "maxIdle: null", pod+"      args: [a{{ if "+test+` }}, "--idle={{ .Values.maxIdle }}"{{ end }}]`)
		replayed, err := search.Replay(t.Context(), pipeline, search.Options{}, []corpus.Entry{entry})
		if err != nil || replayed[0].Status != want {
			t.Errorf("%s: got %+v (%v), want %s", test, replayed, err, want)
		}
	}
}

func TestReplayPassesOnlyWhatIsMended(t *testing.T) {
	const (
		bare     = configMap + "  namespace: {{ .Release.Namespace }}\n"
		quoted   = configMap + "  namespace: {{ quote .Release.Namespace }}\n"
		badName  = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: Bad_Name\n"
		switched = configMap + "{{ if .Values.extra }}\n---\n"
		secret   = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: "
		encoded  = secret + "a\ndata:\n  a: {{ .Values.password | "
		grace    = pod + "  {{ with .Values.grace }}terminationGracePeriodSeconds: {{ . }}{{ end }}\n"
		unjudged = search.Status("unjudged")
	)
	for name, c := range map[string]struct {
		values, input, before, after string
		offline                      bool
		want                         search.Status
	}{
		"a mended value":            {input: "Release.Namespace", before: bare, after: quoted, want: search.Passes},
		"a mended value, offline":   {input: "Release.Namespace", before: bare, after: quoted, offline: true, want: search.Passes},
		"a refused value":           {input: "Release.Namespace", before: bare, after: bare + `{{ if regexMatch "^[0-9]" .Release.Namespace }}{{ fail "no" }}{{ end }}`, want: search.Passes},
		"a target that refuses all": {input: "Release.Namespace", before: bare, after: bare + `{{ required "give one" .Values.token }}`, want: unjudged},
		"a number from a file":      {values: "password: secret", input: "password", before: encoded + "b64enc }}", after: encoded + "b64enc }}", want: search.Fails},
		"a number that is mended":   {values: "password: secret", input: "password", before: encoded + "b64enc }}", after: encoded + `toJson | trimAll "\"" | b64enc }}`, want: search.Passes},
		"another cause": {
			values: "password: secret", input: "password", before: encoded + "b64enc }}",
			after: secret + "a\nstringData:\n  a: {{ .Values.password }}", want: search.Fails,
		},
		"mended defaults":           {before: badName, after: configMap, want: search.Passes},
		"a refusal, offline":        {before: badName, after: badName, offline: true, want: unjudged},
		"a refusal that is hidden":  {before: badName, after: badName + "data: {a: [b]}\n", want: unjudged},
		"a refusal behind a number": {before: badName, after: badName + "data: {a: 1}\n", want: search.Fails},
		"defaults in another kind":  {before: badName, after: secret + "Bad_Name\n", want: search.Fails},
		"a mended switch":           {values: "extra: false", input: "extra", before: switched + badName + "{{ end }}", after: switched + secret + "a\n{{ end }}", want: search.Passes},
		"a switch in another kind":  {values: "extra: false", input: "extra", before: switched + badName + "{{ end }}", after: switched + secret + "Bad_Name\n{{ end }}", want: search.Fails},
		"a default of the server's": {values: "grace: 5", input: "grace", before: grace, after: grace, offline: true, want: unjudged},
		"a doubtful fault": {
			values: "grace: 5", input: "grace", before: pod + `      args: ["--grace={{ .Values.grace | default 9 }}"]`,
			after: pod + `      args: [{{ with .Values.grace }}"--grace={{ . }}"{{ end }}]`, want: unjudged,
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := check(t, chart(t, c.values, c.before), search.Options{Seed: 1})
			i := slices.IndexFunc(findings, func(f properties.Finding) bool { return f.Input == c.input })
			if i < 0 {
				t.Fatalf("no finding for %q among %+v", c.input, findings)
			}
			var options search.Options
			if !c.offline {
				options.Server = envtest.Shared(t)
			}
			replayed, err := search.Replay(t.Context(), chart(t, c.values, c.after), options, []corpus.Entry{search.Entry("", "", findings[i])})
			if err != nil {
				t.Fatal(err)
			}
			got := replayed[0].Status
			if got == search.Stale && replayed[0].Doubt != "" {
				got = unjudged
			}
			if got != c.want {
				t.Errorf("got %s, want %s: %+v", got, c.want, replayed[0])
			}
		})
	}
}
