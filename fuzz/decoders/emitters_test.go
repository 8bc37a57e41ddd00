package decoders

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// emitted writes a text as Helm's toYaml does, and reads it back.
func emitted(text string) (r readings, survives bool) {
	document, err := yaml.Marshal(map[string]any{"v": text})
	if err != nil {
		return readings{kubernetes: reading{err: err}}, false
	}
	r = readAll(string(document))
	return r, r.agree() && r.kubernetes.value == text
}

var emitterDisagreements = []disagreement{
	{"invalid UTF-8", []string{"a\xffb"}, func(text string, _ readings) bool { return !utf8.ValidString(text) }},
	{"U+0085", []string{"a\u0085b"}, func(text string, _ readings) bool { return strings.ContainsRune(text, 0x85) }},
	{"characters that JSON allows and YAML does not", []string{"\x7f", "\u0080", "\ufffe"}, func(text string, r readings) bool {
		return r.kubernetes.err != nil && strings.ContainsFunc(text, func(r rune) bool {
			return r >= 0x7f && r <= 0x9f && r != 0x85 || r == 0xfffe || r == 0xffff
		})
	}},
	{"a sign after 0o", []string{"0o-1"}, func(text string, r readings) bool {
		return signAfterBase.MatchString(strings.ReplaceAll(text, "_", "")) && r.kubernetes.value == text
	}},
}

func FuzzEmitter(f *testing.F) {
	for _, text := range []string{"", "no", "111", "2001-01-01", ".inf", "a: b", "a #b", "\nfirst", "one\n\ttwo\n", " padded ", "日本"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, survives := emitted(text); !survives && isNews(emitterDisagreements, text, r) {
			t.Errorf("%q does not come back from sigs.k8s.io/yaml: %#v", text, r)
		}
	})
}

func TestEmitterDisagreementsAreReal(t *testing.T) {
	for i, known := range emitterDisagreements {
		others := slices.Delete(slices.Clone(emitterDisagreements), i, i+1)
		for _, text := range known.examples {
			if r, survives := emitted(text); survives || !known.explains(text, r) || !isNews(others, text, r) {
				t.Errorf("%s: %q comes back as %#v", known.name, text, r)
			}
		}
	}
}
