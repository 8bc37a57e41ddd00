package reconciler_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/manifestfuzz/manifestfuzz/examples/operator"
	"github.com/manifestfuzz/manifestfuzz/fuzz/reconciler"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const definition = "../../examples/operator/crd.yaml"

var sample = &operator.Shop{Spec: operator.ShopSpec{Image: "shop/web:1.4"}}

// A pass is the body of a reconciler, once it has read its resource.
type pass func(context.Context, client.Client, *operator.Shop) error

func (p pass) construct(c client.Client) reconcile.Reconciler {
	return reconcile.AsReconciler(c, passOn{p, c})
}

type passOn struct {
	pass
	client client.Client
}

func (p passOn) Reconcile(ctx context.Context, shop *operator.Shop) (reconcile.Result, error) {
	return reconcile.Result{}, p.pass(ctx, p.client, shop)
}

func shops(p pass, options ...reconciler.Option) pipelines.Pipeline {
	return reconciler.New(operator.Scheme, definition, sample, p.construct, options...)
}

// settings keeps a ConfigMap that the Shop owns.
func settings(ctx context.Context, c client.Client, shop *operator.Shop) error {
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings", Namespace: shop.Namespace, Finalizers: []string{"example.com/keep"}}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
		child.Data = map[string]string{"image": shop.Spec.Image, "tier": shop.Spec.Tier}
		return controllerutil.SetControllerReference(shop, child, c.Scheme())
	})
	return err
}

// after returns a pass that keeps the settings once first has succeeded.
func after(first pass) pass {
	return func(ctx context.Context, c client.Client, shop *operator.Shop) error {
		if err := first(ctx, c, shop); err != nil {
			return err
		}
		return settings(ctx, c, shop)
	}
}

func fails(err error) pass {
	return func(context.Context, client.Client, *operator.Shop) error { return err }
}

func readsSecret(ctx context.Context, c client.Client, shop *operator.Shop) error {
	return c.Get(ctx, client.ObjectKey{Namespace: shop.Namespace, Name: "licence"}, &corev1.Secret{})
}

func waitsForPods(ctx context.Context, c client.Client, shop *operator.Shop) error {
	key := client.ObjectKeyFromObject(shop)
	if _, err := (&operator.Reconciler{Client: c}).Reconcile(ctx, reconcile.Request{NamespacedName: key}); err != nil {
		return err
	}
	web := &appsv1.Deployment{}
	if key.Name += "-web"; c.Get(ctx, key, web) != nil || web.Status.ReadyReplicas == 0 {
		return errors.New("not ready")
	}
	return nil
}

// outcome names the class of a rendering's result, and gives its text.
func outcome(output *pipelines.Output, err error) string {
	var failure *pipelines.Error
	switch {
	case err == nil:
		return "made: " + output.Files[0].Text
	case errors.Is(err, pipelines.ErrRefused):
		return "refused: " + err.Error()
	case errors.As(err, &failure):
		return "fault: " + err.Error()
	}
	return "broken: " + err.Error()
}

func TestHowACaseEnds(t *testing.T) {
	licence := reconciler.Given(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "licence"}})
	webhook := reconciler.Webhook(func(_, resource client.Object) error {
		shop := resource.(*operator.Shop)
		if shop.Spec.Image += "-alpine"; shop.Spec.Debug {
			return errors.New("no debugging here")
		}
		return nil
	})
	lists := func(ctx context.Context, c client.Client, _ *operator.Shop) error {
		found := &corev1.SecretList{}
		if err := c.List(ctx, found, client.MatchingFields{"named": "licence"}); err != nil {
			return err
		}
		return fmt.Errorf("%d of the kind %s", len(found.Items), found.Items[0].Kind)
	}
	byName := reconciler.Index(&corev1.Secret{}, "named", func(o client.Object) []string { return []string{o.GetName()} })
	other := reconciler.Given(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "other"}})
	tellsKind := func(_ context.Context, _ client.Client, shop *operator.Shop) error {
		return errors.New(shop.APIVersion)
	}
	panics := func(context.Context, client.Client, *operator.Shop) error { panic("oops") }
	illegal, debug := &operator.Shop{}, pipelines.Values{"Spec.Debug": true}
	for name, c := range map[string]struct {
		pipeline    pipelines.Pipeline
		values      pipelines.Values
		class, text string
	}{
		"the schema's default":       {shops(settings), nil, "made", `"tier": "standard"`},
		"a value outside the schema": {shops(settings), pipelines.Values{"Spec.Tier": "gold"}, "refused", "Unsupported value"},
		"a terminal error":           {shops(fails(reconcile.TerminalError(errors.New("no")))), debug, "refused", "no"},
		"an endless error":           {shops(fails(errors.New("oops"))), nil, "fault", "every pass fails: oops"},
		"an error until pods run":    {shops(after(waitsForPods)), nil, "made", `"name": "settings"`},
		"a panic":                    {shops(panics), nil, "fault", "reconciler_test.go:"},
		"an object that is missing":  {shops(after(readsSecret)), debug, "refused", `waits for "licence"`},
		"one that the sample needs":  {shops(after(readsSecret)), nil, "broken", "reconciler.Given"},
		"an object that is given":    {shops(after(readsSecret), licence), nil, "made", `"name": "settings"`},
		"a webhook's default":        {shops(settings, webhook), nil, "made", "1.4-alpine"},
		"a webhook's refusal":        {shops(settings, webhook), debug, "refused", "no debugging here"},
		"no field index":             {shops(lists), nil, "broken", "reconciler.Index"},
		"a field index":              {shops(lists, byName, licence, other), nil, "fault", "1 of the kind Secret"},
		"the kind of what is read":   {shops(tellsKind), nil, "fault", "example.com/v1"},
		"an illegal sample":          {reconciler.New(operator.Scheme, definition, illegal, pass(settings).construct), nil, "broken", "the sample does not work"},
		"no definition":              {reconciler.New(operator.Scheme, definition, &corev1.Pod{}, pass(settings).construct), nil, "broken", "no definition serves Pod"},
		"no Go type":                 {reconciler.New(operator.Scheme, definition, &unstructured.Unstructured{}, pass(settings).construct), nil, "broken", "Go type"},
		"no constructor":             {reconciler.New(operator.Scheme, definition, sample, nil), nil, "broken", "constructor"},
	} {
		got := outcome(c.pipeline.Render(t.Context(), pipelines.Request{Values: c.values}))
		if !strings.HasPrefix(got, c.class) || !strings.Contains(got, c.text) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestEachCaseStartsAfreshAndGivesTheSameObjects(t *testing.T) {
	pipeline, request := shops(settings), pipelines.Request{Exact: true}
	first := outcome(pipeline.Render(t.Context(), request))
	if again := outcome(pipeline.Render(t.Context(), request)); again != first || !strings.Contains(first, `"uid"`) {
		t.Errorf("got %s\nand then %s", first, again)
	}
}

func TestTheInputsAreWhatAUserSets(t *testing.T) {
	description, err := shops(settings).Describe()
	if err != nil {
		t.Fatal(err)
	}
	inputs := map[string]pipelines.Input{}
	for _, input := range description.Inputs {
		inputs[input.Name] = input
	}
	for name, want := range map[string]bool{"Name": true, "Spec.Image": true, "Generation": false, "UID": false, "Kind": false, "Status.Ready": false} {
		if _, got := inputs[name]; got != want {
			t.Errorf("%s is an input: %t", name, got)
		}
	}
	if tier := inputs["Spec.Tier"]; len(tier.Enum) != 2 || inputs["Namespace"].Domain != "namespace" {
		t.Errorf("got %+v and %+v", tier, inputs["Namespace"])
	}
}
