package memo

import "testing"

func TestATrailReachesOnlyTheWorkThatFollowsIt(t *testing.T) {
	first, trail := Follow(t.Context(), nil)
	Leave(first, "helm", []string{"service"})
	Leave(first, "kustomize", []string{"patch"})
	second, later := Follow(first, trail)
	third, _ := Follow(second, later)

	if got := Earlier[[]string](second, "helm"); len(got) != 1 || got[0] != "service" {
		t.Errorf("the follower got %q, want what its own maker left", got)
	}
	for name, got := range map[string][]string{
		"the work that left it": Earlier[[]string](first, "helm"),
		"another maker":         Earlier[[]string](second, "envsubst"),
		"a follower's follower": Earlier[[]string](third, "helm"),
		"work without a trail":  Earlier[[]string](t.Context(), "helm"),
	} {
		if got != nil {
			t.Errorf("%s got %q", name, got)
		}
	}
}
