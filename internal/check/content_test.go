package check

import "testing"

func TestOnlyAWholeWordStandsForYAML(t *testing.T) {
	for text, want := range map[string]bool{"a:\n  default\n": true, "a:\n  defaultMode: 1\n": false} {
		if got := StandsForYAML(text, "default"); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
