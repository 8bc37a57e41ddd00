package fix

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	checksum  = regexp.MustCompile(`^[0-9a-f]{40,}$`)
	// intOrString matches the fields in which 8080 and "8080" usually mean two things.
	intOrString = regexp.MustCompile(`(?i)(port|available|surge)$`)
)

// allows reports whether a difference leaves the sample as good as it was.
// installed is false if the old objects are known to be refused.
func (s sample) allows(d difference, installed bool) bool {
	probe, isText := s.probe.(string)
	old, _ := d.old.(string)
	field := listIndex.ReplaceAllString(d.field.Field(), "")
	switch {
	case d.field == nil:
		return false
	case slices.ContainsFunc(s.mended, func(site properties.Site) bool {
		return site.Object == d.kind && listIndex.ReplaceAllString(site.Field, "") == field
	}):
		return true
	case checksum.MatchString(old):
		return s.rigour == probes || len(s.mended) > 0
	case s.rigour == authors || d.reshapes:
		return false
	case slices.Contains(awkwardTexts, probe) && !strings.Contains(old, probe) && strings.Contains(fmt.Sprint(d.new), probe):
		// The probe itself did not get through before.
		return true
	case strings.Contains(old, "%!"), strings.Contains(old, "<no value>"):
		// The engine printed its complaint in place of the value.
		return true
	}
	before, known := d.typed(d.old)
	if !known {
		// Only its schema could tell whether the old type worked. It may become text
		// if text was given, or if nothing was installed.
		given := isText && d.new == probe && !intOrString.MatchString(d.field.LastKey())
		return s.rigour == probes && (given || !installed && fmt.Sprint(d.old) == d.new)
	}
	after, _ := d.typed(d.new)
	return after != nil && (before == nil || equality.Semantic.DeepEqual(before, after))
}

// wasRefused reports whether the field's Go type does not take the old value.
func (d difference) wasRefused() bool {
	if d.field == nil || d.reshapes {
		return false
	}
	before, known := d.typed(d.old)
	return known && before == nil
}

// typed returns an object of the Go type that has only this value, in the
// difference's field. The object is nil if the type does not take the value.
func (d difference) typed(value any) (object runtime.Object, known bool) {
	object, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(d.apiVersion, d.kind))
	if top, _ := d.field[0].Key(); err != nil && top != "metadata" {
		return nil, false
	} else if err != nil {
		object = &metav1.PartialObjectMetadata{}
	}
	// A field that the type lacks takes anything, even this.
	if d.decode(struct{}{}, object.DeepCopyObject()) && d.decode(false, object.DeepCopyObject()) {
		return nil, false
	}
	if !d.decode(value, object) {
		return nil, true
	}
	return object, true
}

func (d difference) decode(value any, into runtime.Object) bool {
	var alone pipelines.Path
	for _, step := range d.field {
		if key, ok := step.Key(); ok {
			alone = alone.Key(key)
		} else {
			alone = alone.Index(0)
		}
	}
	data, err := json.Marshal(alone.With(nil, value))
	return err == nil && kjson.Unmarshal(data, into) == nil
}
