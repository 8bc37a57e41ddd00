package envtest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	monitoring "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"k8s.io/apimachinery/pkg/runtime"
	gateway "sigs.k8s.io/gateway-api/apis/v1"
	kjson "sigs.k8s.io/json"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// familiarSpecs are the custom kinds that many charts write, and whose definitions few of them bring.
var familiarSpecs = map[[2]string]familiarSpec{
	{"monitoring.coreos.com/v1", "ServiceMonitor"}: specOf[monitoring.ServiceMonitorSpec](),
	{"monitoring.coreos.com/v1", "PodMonitor"}:     specOf[monitoring.PodMonitorSpec](),
	{"monitoring.coreos.com/v1", "Probe"}:          specOf[monitoring.ProbeSpec](),
	{"monitoring.coreos.com/v1", "PrometheusRule"}: specOf[monitoring.PrometheusRuleSpec](),
	{"gateway.networking.k8s.io/v1", "Gateway"}:    specOf[gateway.GatewaySpec](),
	{"gateway.networking.k8s.io/v1", "HTTPRoute"}:  specOf[gateway.HTTPRouteSpec](),
	{"gateway.networking.k8s.io/v1", "GRPCRoute"}:  specOf[gateway.GRPCRouteSpec](),
}

type familiarSpec struct {
	// holder is a struct with the spec for its one field.
	holder reflect.Type
	// keys holds those of the fields at any depth.
	keys func() map[string]bool
}

func specOf[Spec any]() familiarSpec {
	type holder struct {
		Spec Spec `json:"spec"`
	}
	return familiarSpec{reflect.TypeFor[holder](), sync.OnceValue(func() map[string]bool {
		keys := map[string]bool{}
		addKeys(keys, reflect.TypeFor[Spec]())
		return keys
	})}
}

// addKeys counts on types that do not hold themselves.
func addKeys(keys map[string]bool, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		addKeys(keys, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if tag, tagged := field.Tag.Lookup("json"); tagged {
				key, _, _ := strings.Cut(tag, ",")
				keys[key] = true
				addKeys(keys, field.Type)
			}
		}
	}
}

// specComplaints returns what is sure to be wrong in the spec of a kind whose definition nobody gave.
func specComplaints(sub submission) ([]properties.Complaint, error) {
	spec, familiar := familiarSpecs[[2]string{at[string](sub.object, "apiVersion"), at[string](sub.object, "kind")}]
	if !familiar {
		return podPartComplaints(sub.object), nil
	}
	data, err := json.Marshal(map[string]any{"spec": sub.object["spec"]})
	if err != nil {
		return nil, err
	}
	unknown, refusal := kjson.UnmarshalStrict(data, reflect.New(spec.holder).Interface(), kjson.DisallowUnknownFields)
	if refusal == nil && len(unknown) > 0 && sub.mode != properties.Warn {
		refusal = runtime.NewStrictDecodingError(unknown)
	}
	if refusal == nil {
		return nil, nil
	}
	// A later version may have any new key, but one that the kind has in another place has slipped.
	complaints := slices.DeleteFunc(decodeComplaints(refusal.Error()), func(c properties.Complaint) bool {
		return c.Reason == properties.ReasonUnknownField && !spec.keys()[c.Field[strings.LastIndexByte(c.Field, '.')+1:]]
	})
	for i := range complaints {
		complaints[i].Message += fmt.Sprintf(", by the Go type of %v, whose definition this server lacks", sub.object["kind"])
	}
	return complaints, nil
}

var (
	// podText matches the fields for text that custom kinds take over from a pod, types and all.
	podText = regexp.MustCompile(`^spec\.(.*\.)?((containers|initContainers)\[\d+\]\.(env\[\d+\]\.value|(args|command)\[\d+\])$|(template\.metadata\.(labels|annotations)|nodeSelector|matchLabels)[.[])`)
	// notAPod matches what only looks like one: a chart's values, a patch, or a policy's pattern.
	notAPod = regexp.MustCompile(`(?i)values|patch|pattern`)
)

func podPartComplaints(object map[string]any) (complaints []properties.Complaint) {
	model.Walk(object, func(path model.Path, value any) {
		if model.TypeOf(value)&(model.Numbers|model.Boolean) == 0 {
			return
		}
		if field := path.String(); podText.MatchString(field) && !notAPod.MatchString(field) {
			complaints = append(complaints, properties.Complaint{
				Reason: properties.ReasonWrongType, Field: field,
				Message: fmt.Sprintf("expected string, as in a pod; this server lacks the definition of %v", object["kind"]),
			})
		}
	})
	return complaints
}
