package content

import (
	"flag"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	admission "k8s.io/api/admissionregistration/v1"
	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	policy "k8s.io/api/policy/v1"
	rbac "k8s.io/api/rbac/v1"
)

var update = flag.Bool("update", false, "write schema.txt afresh")

var kinds = map[string][]any{
	"v1": {core.Pod{}, core.Service{}, core.ServiceAccount{}, core.ConfigMap{}, core.Secret{},
		core.PersistentVolumeClaim{}, core.Namespace{}, core.ResourceQuota{}},
	"apps/v1":                         {apps.Deployment{}, apps.StatefulSet{}, apps.DaemonSet{}},
	"batch/v1":                        {batch.Job{}, batch.CronJob{}},
	"autoscaling/v2":                  {autoscaling.HorizontalPodAutoscaler{}},
	"policy/v1":                       {policy.PodDisruptionBudget{}},
	"networking.k8s.io/v1":            {networking.Ingress{}, networking.IngressClass{}, networking.NetworkPolicy{}},
	"rbac.authorization.k8s.io/v1":    {rbac.Role{}, rbac.ClusterRole{}, rbac.RoleBinding{}, rbac.ClusterRoleBinding{}},
	"admissionregistration.k8s.io/v1": {admission.MutatingWebhookConfiguration{}, admission.ValidatingWebhookConfiguration{}},
}

// A schemaWriter holds one line for each struct, by name.
type schemaWriter map[string]string

func (w schemaWriter) fields(t reflect.Type) string {
	line := ""
	for field := range t.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key {
		case "":
			line += w.fields(field.Type)
		case "status", "managedFields":
			line += " " + key + ":"
		default:
			line += " " + key + ":" + w.name(field.Type)
		}
	}
	return line
}

func (w schemaWriter) name(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return w.name(t.Elem())
	case t == reflect.TypeFor[[]byte]():
		return "bytes"
	case t.Kind() == reflect.String, t.Name() == "Time":
		return "string"
	case t.Kind() == reflect.Bool:
		return "bool"
	case t.Kind() == reflect.Slice:
		return "[]" + w.name(t.Elem())
	case t.Kind() == reflect.Map:
		return "{}" + w.name(t.Elem())
	case t.Kind() != reflect.Struct:
		return "int"
	case t.Name() == "IntOrString":
		return "intstr"
	case t.Name() == "Quantity":
		return "quantity"
	}
	name := t.Name()
	if group := path.Base(path.Dir(t.PkgPath())); group != "core" && group != "meta" {
		name = group + "." + name
	}
	if _, done := w[name]; !done {
		w[name] = ""
		w[name] = w.fields(t)
	}
	return name
}

func TestSchemaMatchesKubernetes(t *testing.T) {
	w := schemaWriter{string(customKind): " metadata:ObjectMeta"}
	for version, objects := range kinds {
		for _, object := range objects {
			kind := reflect.TypeOf(object)
			w[version+"/"+kind.Name()] = w.fields(kind)
		}
	}
	var want strings.Builder
	for _, name := range slices.Sorted(maps.Keys(w)) {
		want.WriteString(name + w[name] + "\n")
	}
	if *update {
		if err := os.WriteFile("schema.txt", []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if strings.ReplaceAll(schemaText, "\r", "") != want.String() {
		t.Error("schema.txt differs from k8s.io/api; run this test with -update")
	}
}
