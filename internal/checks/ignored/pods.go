package ignored

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// clusterFields are the fields of a pod that answer to the cluster and not to the
// program. Each works without the others, and what one pod needs, its like need too.
var clusterFields = []string{"imagePullSecrets", "nodeSelector", "tolerations", "affinity", "priorityClassName", "schedulerName", "runtimeClassName"}

var podPaths = map[string]string{
	"Pod": "spec", "CronJob": "spec.jobTemplate.spec.template.spec",
	"Deployment": "spec.template.spec", "StatefulSet": "spec.template.spec", "DaemonSet": "spec.template.spec", "Job": "spec.template.spec",
}

// A pod is a workload of a rendering, with the spec of its pods.
type pod struct {
	judge.Object
	path pipelines.Path
	spec map[string]any
}

func podsOf(r *judge.Rendering) (pods []pod) {
	for _, object := range r.Objects() {
		keys, isWorkload := podPaths[object.Kind()]
		if !isWorkload {
			continue
		}
		path, _ := pipelines.ParsePath(keys)
		node, _ := path.Get(object.Content)
		if spec, ok := node.(map[string]any); ok {
			pods = append(pods, pod{object, path, spec})
		}
	}
	return pods
}

func (w pod) has(field string) bool { return model.IsTruthy(w.spec[field]) }

// repositories returns the images of the containers, without their tags.
func (w pod) repositories() (names []string) {
	model.Walk(w.spec["containers"], func(field pipelines.Path, value any) {
		if image, ok := value.(string); ok && len(field) == 2 && field.LastKey() == "image" {
			start := strings.LastIndexByte(image, '/') + 1
			names = append(names, image[:start]+image[start:][:strings.IndexAny(image[start:]+":", ":@")])
		}
	})
	return names
}

type podField struct{ file, kind, field string }

// A census holds which of its fields each workload has had in any scene, and the
// smallest scene that shows it.
type census struct {
	sync.Mutex
	filled map[podField]bool
	scenes map[podField]pipelines.Values
}

func notePods(_ context.Context, p *check.Pass, scene check.Scene) ([]judge.Fault, error) {
	c, values := check.State[census](p), scene.Request.Values
	c.Lock()
	defer c.Unlock()
	if c.filled == nil {
		c.filled, c.scenes = map[podField]bool{}, map[podField]pipelines.Values{}
	}
	for _, w := range podsOf(scene.Rendering) {
		at := podField{file: w.File, kind: w.Kind()}
		if old, ok := c.scenes[at]; !ok || len(values) < len(old) || len(values) == len(old) && fmt.Sprint(values) < fmt.Sprint(old) {
			c.scenes[at] = values
		}
		for _, field := range clusterFields {
			at.field = field
			c.filled[at] = c.filled[at] || w.has(field)
		}
	}
	return nil, nil
}

// fieldOf returns the pod's field that an input is named after, or "".
func fieldOf(input string) string {
	path, _ := pipelines.ParsePath(input)
	field, _ := lo.Find(clusterFields, func(field string) bool {
		return len(path) > 0 && strings.EqualFold(path[len(path)-1:].LastKey(), field)
	})
	return field
}

// isForAll reports whether an input belongs to no one component. Go types have a spec above theirs.
func isForAll(input string) bool {
	parent := strings.ToLower(input[:max(strings.LastIndexByte(input, '.'), 0)])
	return parent == "" || parent == "global" || parent == "spec"
}

// podCases gives each input that is named after a cluster field the content that the
// search has found for it: with its own needs, and beside each workload that never has the field.
func podCases(p *check.Pass) (cases []check.Case) {
	c, seen := check.State[census](p), map[string]bool{}
	for _, scene := range p.Scenes {
		field, value := fieldOf(scene.Last), scene.Values[scene.Last]
		if field == "" || !model.IsTruthy(value) || seen[scene.Last] || len(scene.Guessed) > len(p.Base.Guessed) {
			continue
		}
		seen[scene.Last] = true
		own := judge.Case{Needs: scene.Values.Without(scene.Last), Input: p.Inputs.Input(scene.Last), Value: value}
		all := []judge.Case{own}
		for _, other := range own.Needs.Names() {
			if fieldOf(other) != "" {
				all = append(all, judge.Case{Needs: own.Needs.Without(other), Input: own.Input, Value: value})
			}
		}
		for at, values := range c.scenes {
			if at.field = field; isForAll(scene.Last) && !c.filled[at] && !p.OnOtherCluster(values) {
				all = append(all, judge.Case{Needs: lo.Assign(own.Needs, values).Without(scene.Last), Input: own.Input, Value: value})
			}
		}
		slices.SortStableFunc(all, func(a, b judge.Case) int { return strings.Compare(fmt.Sprint(a.Needs), fmt.Sprint(b.Needs)) })
		for _, one := range slices.CompactFunc(all, func(a, b judge.Case) bool { return reflect.DeepEqual(a.Needs, b.Needs) }) {
			cases = append(cases, check.Case{Case: one})
		}
	}
	return cases
}

// reachedBy returns the workloads of a rendering with a case's input, and those in which it fills its field.
func reachedBy(ctx context.Context, p *check.Pass, c judge.Case, field string) (r *judge.Rendering, reached []pod, err error) {
	without, err := p.Render(ctx, pipelines.Request{Values: c.Needs})
	if err != nil {
		return nil, nil, err
	}
	if r, err = p.Render(ctx, c.Request()); err != nil {
		return nil, nil, err
	}
	before := podsOf(without)
	return r, lo.Filter(podsOf(r), func(w pod, _ int) bool {
		return w.has(field) && !slices.ContainsFunc(before, func(old pod) bool {
			return old.Kind() == w.Kind() && old.Name() == w.Name() && reflect.DeepEqual(old.spec[field], w.spec[field])
		})
	}), nil
}

// misnestedFaults finds a cluster field that arrives only together with another.
func misnestedFaults(ctx context.Context, p *check.Pass, c check.Case) ([]judge.Fault, error) {
	field := fieldOf(c.Input.Name)
	_, reached, err := reachedBy(ctx, p, c.Case, field)
	if field == "" || err != nil || len(reached) > 0 {
		return nil, err
	}
	for _, condition := range lo.UniqBy(slices.Concat(c.Input.Ways...), func(c model.Condition) string { return c.Input }) {
		other := fieldOf(condition.Input)
		if other == "" || other == field || condition.Not {
			continue
		}
		with := c.Case
		with.Needs = c.Needs.With(condition.Input, samples[other])
		r, reached, err := reachedBy(ctx, p, with, field)
		if err != nil {
			return nil, err
		}
		if len(reached) > 0 {
			message := fmt.Sprintf("%s arrives only while %s is set too, which has nothing to do with it", c.Input.Name, condition.Input)
			return lo.Map(reached, func(w pod, _ int) judge.Fault {
				return fault(misnested, message, "Close the block that tests "+condition.Input+" before this one.").In(r, w.Object, w.path.Key(field))
			}), nil
		}
	}
	return nil, nil
}

var samples = map[string]any{
	"imagePullSecrets": []any{map[string]any{"name": "registry"}}, "nodeSelector": map[string]any{"disk": "fast"},
	"tolerations": []any{map[string]any{"operator": "Exists"}}, "affinity": map[string]any{"podAntiAffinity": map[string]any{}},
	"priorityClassName": "high", "schedulerName": "batch", "runtimeClassName": "sandbox",
}

// missedFaults finds the workloads that lack a field which an input gives to their like:
// to another that runs the same image, or to the one that they replace.
func missedFaults(ctx context.Context, p *check.Pass, c check.Case) (faults []judge.Fault, err error) {
	field := fieldOf(c.Input.Name)
	if field == "" || !isForAll(c.Input.Name) {
		return nil, nil
	}
	r, reached, err := reachedBy(ctx, p, c.Case, field)
	if err != nil {
		return nil, err
	}
	alternatives, err := reachedInstead(ctx, p, c.Case, field)
	for _, w := range podsOf(r) {
		isLike := func(other pod) bool { return len(lo.Intersect(other.repositories(), w.repositories())) > 0 }
		like, ok := lo.Find(reached, isLike)
		if !ok {
			like, ok = lo.Find(alternatives, func(other pod) bool { return other.Kind() != w.Kind() && isLike(other) && len(reached) == 0 })
		}
		if !ok || w.has(field) || field == "imagePullSecrets" && accountHasSecrets(r, w) {
			continue
		}
		f := fault(missed, fmt.Sprintf("%s reaches the %s %s, and misses the %s %s, which runs the same image", c.Input.Name, like.Kind(), like.Name(), w.Kind(), w.Name()),
			"Give this pod the same "+field+".").In(r, w.Object, w.path.Key(field))
		// A pod for each node, or for a test, is often meant to go elsewhere.
		postpones := p.Description.Installer.Postpones
		f.Evidence = f.Evidence.If(postpones != nil && postpones(w.Object.Object) && w.Kind() == "Pod" ||
			field != "imagePullSecrets" && len(reached) > 0 && (w.Kind() == "DaemonSet") != (like.Kind() == "DaemonSet"), evidence.MayBelong)
		faults = append(faults, f)
	}
	return faults, err
}

// reachedInstead returns the workloads that the input reaches once one choice among the needs is made otherwise.
func reachedInstead(ctx context.Context, p *check.Pass, c judge.Case, field string) (all []pod, err error) {
	for _, name := range c.Needs.Names() {
		input := p.Inputs.Input(name)
		for _, choice := range slices.Concat(input.Compared, input.Enum, []any{input.Default}) {
			other := c
			if other.Needs = c.Needs.With(name, choice); model.IsScalar(choice) && choice != c.Needs[name] {
				_, reached, err := reachedBy(ctx, p, other, field)
				if err != nil {
					return nil, err
				}
				all = append(all, reached...)
			}
		}
	}
	return all, nil
}

func accountHasSecrets(r *judge.Rendering, w pod) bool {
	return slices.ContainsFunc(r.Objects(), func(o judge.Object) bool {
		return o.Kind() == "ServiceAccount" && o.Name() == w.spec["serviceAccountName"] && model.IsTruthy(o.Content["imagePullSecrets"])
	})
}

func weigh(p *check.Pass, _ check.Case, f judge.Fault) evidence.Set {
	c := check.State[census](p)
	c.Lock()
	defer c.Unlock()
	return evidence.Set{}.If(f.Cause == missed && c.filled[podField{f.Place.File, f.Place.Object, f.Field.LastKey()}], evidence.OwnOverride)
}
