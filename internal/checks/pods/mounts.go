package pods

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// mounts remembers which switches take a volume away, and which mount it
// once more. No stage has both, since a switch that only takes away is not merged.
type mounts struct {
	mu sync.Mutex
	// Each has a scene's inputs under their printed form.
	removes, adds map[volume]map[string]pipelines.Values
}

type volume struct{ file, name string }

func (m *mounts) note(scene check.Scene) {
	hadVolumes, hadMounts := volumesOf(scene.Base)
	volumes, mounted := volumesOf(scene.Rendering)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.removes == nil {
		m.removes, m.adds = map[volume]map[string]pipelines.Values{}, map[volume]map[string]pipelines.Values{}
	}
	values := map[string]pipelines.Values{fmt.Sprint(scene.Request.Values): scene.Request.Values}
	for v := range hadVolumes {
		if !volumes[v] && mounted[v] == 0 {
			m.removes[v] = lo.Assign(m.removes[v], values)
		} else if volumes[v] && mounted[v] > hadMounts[v] {
			m.adds[v] = lo.Assign(m.adds[v], values)
		}
	}
}

func (m *mounts) crossings() []pipelines.Values {
	m.mu.Lock()
	defer m.mu.Unlock()
	crossed := map[string]pipelines.Values{}
	for v, removers := range m.removes {
		for _, off := range removers {
			for _, on := range m.adds[v] {
				both := lo.Assign(on, off)
				crossed[fmt.Sprint(both)] = both
			}
		}
	}
	return lo.Map(slices.Sorted(maps.Keys(crossed)), func(key string, _ int) pipelines.Values { return crossed[key] })
}

// volumesOf returns the volumes of a rendering's workloads, and how often each is mounted.
func volumesOf(r *judge.Rendering) (volumes map[volume]bool, mounted map[volume]int) {
	volumes, mounted = map[volume]bool{}, map[volume]int{}
	for _, o := range r.Objects() {
		pod := lo.CoalesceMapOrEmpty(at[map[string]any](o.Content, "spec.template.spec"), at[map[string]any](o.Content, "spec.jobTemplate.spec.template.spec"))
		for _, v := range at[[]any](pod, "volumes") {
			volumes[volume{o.File, at[string](v, "name")}] = true
		}
		for _, claim := range at[[]any](o.Content, "spec.volumeClaimTemplates") {
			volumes[volume{o.File, at[string](claim, "metadata.name")}] = true
		}
		for _, container := range slices.Concat(at[[]any](pod, "initContainers"), at[[]any](pod, "containers")) {
			for _, mount := range at[[]any](container, "volumeMounts") {
				mounted[volume{o.File, at[string](mount, "name")}]++
			}
		}
	}
	return volumes, mounted
}

// lacking returns the volumes that a rendering's workloads mount, and do not have.
func lacking(r *judge.Rendering) []volume {
	volumes, mounted := volumesOf(r)
	return lo.Reject(lo.Keys(mounted), func(v volume, _ int) bool { return volumes[v] })
}

// unmounted returns the refusals of workloads that lose a volume only to several switches
// together. What one does alone has been seen in its scene.
func unmounted(ctx context.Context, p *check.Pass, r *judge.Rendering) ([]judge.Fault, error) {
	lost := lacking(r)
	for name, value := range p.Own(r.Request.Values) {
		if len(lost) == 0 {
			break
		}
		alone, err := p.Render(ctx, pipelines.Request{Values: p.Base.Values.With(name, value)})
		if err != nil {
			return nil, err
		}
		lost = lo.Without(lost, lacking(alone)...)
	}
	if len(lost) == 0 || p.OnOtherCluster(r.Request.Values) {
		return nil, nil
	}
	refused, err := p.Judge.Submit(ctx, r, p.Defaults)
	return slices.DeleteFunc(refused, func(f judge.Fault) bool {
		return !strings.HasSuffix(f.Place.Field, "volumeMounts.name") || !slices.Contains(lost, volume{f.Place.File, judge.Printed(f.Got)})
	}), err
}
