package properties_test

import (
	"fmt"
	"math"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// survivesBare reports whether text is still itself when it is written without quotes.
func survivesBare(text string) bool {
	var document map[string]any
	return yaml.Unmarshal([]byte("key: "+text), &document) == nil && document["key"] == text
}

func TestDomainsListOnlyLegalValues(t *testing.T) {
	for _, d := range properties.Domains() {
		if named, ok := properties.DomainNamed(d.Name()); !ok || named != d {
			t.Errorf("%s is not found by its name", d)
		}
		if len(d.Common()) == 0 || len(d.Harmless()) < 2 {
			t.Errorf("%s has %d common and %d harmless values", d, len(d.Common()), len(d.Harmless()))
		}
		for _, value := range slices.Concat(d.Common(), d.Rare(), d.Harmless()) {
			if text := fmt.Sprint(value); !d.Legal(value) || strings.Contains(text, "{{") || strings.Contains(text, "${") {
				t.Errorf("%s lists %#v", d, value)
			}
		}
		for _, value := range d.Common() {
			if !d.IsCommon(value) || slices.Contains(d.Rare(), value) {
				t.Errorf("%s: %#v is not plainly common", d, value)
			}
		}
		for _, value := range d.Harmless() {
			if text, ok := value.(string); ok && !survivesBare(text) {
				t.Errorf("%s: the marker %q needs quotes", d, text)
			}
		}
	}
}

func TestDomainBoundaries(t *testing.T) {
	tests := []struct {
		domain         properties.Domain
		legal, illegal any
	}{
		{properties.Namespaces, strings.Repeat("a", 63), strings.Repeat("a", 64)},
		{properties.Namespaces, "111", 111},
		{properties.ReleaseNames, strings.Repeat("a", 53), strings.Repeat("a", 54)},
		{properties.Names, "a.b", "a..b"},
		{properties.DNSLabels, "a-b", "a.b"},
		{properties.NamePrefixes, "a-", "-a"},
		{properties.NameSuffixes, "-a", "a-"},
		{properties.LabelKeys, "a.b/c", "a/b/c"},
		{properties.LabelValues, "", "a b"},
		{properties.Counts, 0, -1},
		{properties.Counts, uint8(3), "3"},
		{properties.Floats, 0.5, math.Inf(1)},
		{properties.Ratios, 1, 1.5},
		{properties.Booleans, false, "false"},
		{properties.Quantities, "1e3", "1e999999999"},
		{properties.Percentages, "100%", "101%"},
		{properties.Durations, "15d", "15"},
		{properties.CronLines, "@daily", "TZ=UTC"},
		{properties.Images, "a/b:c", "a: b"},
		{properties.Repositories, "a.example:5000/b", "a/b:c"},
		{properties.ImageTags, "1.10", "5000/a"},
		{properties.Digests, "sha256:" + strings.Repeat("a", 64), "sha256:abc"},
		{properties.Versions, "v1.2", "latest"},
		{properties.Ports, 65535, 65536},
		{properties.Ports, "80", 0},
		{properties.Hosts, "a.example.com", "*.example.com"},
		{properties.IngressHosts, "*.example.com", "192.0.2.1"},
		{properties.Addresses, "::", "[::]"},
		{properties.Endpoints, "[::]:80", "::"},
		{properties.CIDRs, "10.0.0.0/8", "10.0.0.1/8"},
		{properties.URLs, "https://example.com/#a", "https://example.com/ #a"},
		{properties.Passwords, "a: b", "a\nb"},
		{properties.Files, "a\n\tb", "a\x00"},
		{properties.Text, "Zürich", "Z\xfcrich"},
		{properties.OneOf("a", 1, nil), int64(1), nil},
	}
	for _, test := range tests {
		if !test.domain.Legal(test.legal) || test.domain.Legal(test.illegal) {
			t.Errorf("%s should take %#v and refuse %#v", test.domain, test.legal, test.illegal)
		}
	}
}

func TestOnlyLikelyValuesAreCommon(t *testing.T) {
	if !properties.Namespaces.IsCommon("7") || properties.Namespaces.IsCommon("A") {
		t.Error("just the legal namespaces should be common")
	}
	if properties.ReleaseNames.IsCommon("111") || properties.Words.IsCommon("a: b") || properties.Sizes.IsCommon(int64(1<<53+1)) {
		t.Error("a value that is merely legal counts as common")
	}
}

func TestNarrowedDomains(t *testing.T) {
	tags := properties.ImageTags.WithCommon("stable", 7, "not a tag")
	if !slices.Equal(tags.Common(), []any{"stable", int64(7)}) || tags.IsCommon("1.10") || !slices.Contains(tags.Rare(), "1.10") {
		t.Errorf("the common tags are %#v, and the rare ones %#v", tags.Common(), tags.Rare())
	}
	if levels := properties.OneOf("info", "off").WithCommon("info"); !levels.Legal("off") {
		t.Error("a value that is no longer common is no longer legal")
	}
	replicas := properties.Counts.Between(-5, 9).WithHarmless(4, 70)
	if !replicas.Legal(9) || replicas.Legal(10) || replicas.Legal(-1) || !slices.Equal(slices.Concat(replicas.Rare(), replicas.Harmless()), []any{int64(9), int64(4)}) {
		t.Errorf("the rare counts are %#v, and the harmless ones %#v", replicas.Rare(), replicas.Harmless())
	}
	if !properties.Counts.Legal(10) || !properties.ImageTags.IsCommon("1.10") {
		t.Error("narrowing changed the domain that it started from")
	}
	defer func() {
		if recover() == nil {
			t.Error("namespaces took a range of numbers")
		}
	}()
	properties.Namespaces.Between(1, 2)
}

func TestZeroDomainHasNoValues(t *testing.T) {
	var d properties.Domain
	if d.Name() != "" || d.Legal("a") || d.IsCommon("a") || d.Harmless() != nil || d.Simpler("ab") != nil ||
		d.FromText("a") != nil || d.Draw(rand.New(rand.NewSource(1))) != nil {
		t.Error("the zero Domain has a value")
	}
}

func TestDrawnAndShrunkValuesAreLegal(t *testing.T) {
	for _, d := range properties.Domains() {
		random := rand.New(rand.NewSource(1))
		distinct := map[any]bool{}
		for i := range 200 {
			value := d.Draw(random)
			if distinct[value] = true; !d.Legal(value) {
				t.Fatalf("%s drew %#v", d, value)
			}
			for steps := 0; i < 3; steps++ {
				simpler := d.Simpler(value)
				if len(simpler) == 0 {
					break
				}
				if steps > 200 || slices.ContainsFunc(simpler, func(v any) bool { return !d.Legal(v) || v == value }) {
					t.Fatalf("%s shrinks %#v to %#v at step %d", d, value, simpler, steps)
				}
				value = simpler[len(simpler)/8]
			}
		}
		if d != properties.Booleans && len(distinct) <= len(d.Common())+len(d.Rare()) {
			t.Errorf("%s draws only what it lists", d)
		}
	}
}

func TestDrawReachesLongestNamesAndLookAlikes(t *testing.T) {
	for d, longest := range map[properties.Domain]int{
		properties.Namespaces: 63, properties.ReleaseNames: 53, properties.Names: 253, properties.LabelValues: 63,
	} {
		random := rand.New(rand.NewSource(1))
		long, lookAlikes := 0, 0
		for range 500 {
			if text := d.Draw(random).(string); len(text) == longest {
				long++
			} else if !survivesBare(text) {
				lookAlikes++
			}
		}
		if long < 10 || lookAlikes < 100 {
			t.Errorf("%s: of 500 draws, %d are longest and %d need quotes", d, long, lookAlikes)
		}
	}
}

func shrunkBy(t *testing.T, seed int64, condition any, generator gopter.Gen) any {
	t.Helper()
	result := prop.ForAll(condition, generator).Check(gopter.DefaultTestParametersWithSeed(seed))
	if result.Status != gopter.TestFailed {
		t.Fatalf("seed %d: the property ended as %v: %v", seed, result.Status, result.Error)
	}
	return result.Args[0].Arg
}

func TestGenShrinksToTheSimplestFailure(t *testing.T) {
	for seed := range int64(20) {
		if got := shrunkBy(t, seed, survivesBare, properties.Namespaces.Gen()).(string); len(got) > 3 || !properties.Namespaces.Legal(got) {
			t.Errorf("seed %d: a namespace shrank to %q", seed, got)
		}
		noExponent := func(n int64) bool { return !strings.Contains(fmt.Sprint(float64(n)), "e") }
		if got := shrunkBy(t, seed, noExponent, properties.Sizes.Gen()); got != int64(1000000) {
			t.Errorf("seed %d: a size shrank to %v", seed, got)
		}
		isText := func(tag any) bool { _, ok := tag.(string); return ok }
		if got := shrunkBy(t, seed, isText, properties.ImageTags.Gen()); got != int64(1) {
			t.Errorf("seed %d: a tag shrank to %#v", seed, got)
		}
	}
}

func TestGenWorksInsideSliceOf(t *testing.T) {
	allSurvive := func(names []string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !survivesBare(name) })
	}
	if got := shrunkBy(t, 1, allSurvive, gen.SliceOf(properties.Namespaces.Gen())).([]string); len(got) != 1 || len(got[0]) > 3 {
		t.Errorf("a list of namespaces shrank to %q", got)
	}
}

func TestFromTextIsTotalAndKeepsLegalText(t *testing.T) {
	texts := []string{"", " ", "-", "\xff\x00", "TZ=", "NaN", "-9223372036854775809", "A..b--", strings.Repeat("é1.", 2000)}
	for _, d := range properties.Domains() {
		for _, text := range texts {
			if got := d.FromText(text); !d.Legal(got) {
				t.Errorf("%s turns %.20q into %#v", d, text, got)
			}
		}
		for _, value := range slices.Concat(d.Common(), d.Rare()) {
			if got := d.FromText(fmt.Sprint(value)); fmt.Sprint(got) != fmt.Sprint(value) {
				t.Errorf("%s turns %#v into %#v", d, value, got)
			}
		}
	}
}

func TestFromTextStaysNear(t *testing.T) {
	tests := []struct {
		domain properties.Domain
		text   string
		want   any
	}{
		{properties.Namespaces, "-Team_A!-", "teama"},
		{properties.Namespaces, "1\x0011", "111"},
		{properties.Names, "a..b", "a.b"},
		{properties.Text, "a:\n b", "a: b"},
		{properties.Ports, "8080", int64(8080)},
		{properties.Ports, "x99999", int64(65535)},
		{properties.Ratios, "0.75", 0.75},
		{properties.Booleans, "true", true},
		{properties.ImageTags, "16", "16"},
	}
	for _, test := range tests {
		if got := test.domain.FromText(test.text); got != test.want {
			t.Errorf("%s turns %q into %#v, want %#v", test.domain, test.text, got, test.want)
		}
	}
}
