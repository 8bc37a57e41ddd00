package placement

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// facts is what can be read from one object without the others.
type facts struct {
	content           map[string]any
	group, kind, name string
	// text is that of the document, if there is one.
	text string
	// written is the namespace that the object names.
	written string
	// blank is true if it has the key without a value, which some other input fills.
	blank bool
	// hooks are the phases in which Helm runs the object.
	hooks []string
	// secret names the Secret that a controller makes for the object.
	secret string
	// workload is true for an object with a pod. Its labels and ports are then the pod's.
	workload bool
	pod      spot
	labels   map[string]any
	ports    []any
	// podLabels are a workload's labels as text.
	podLabels labels.Set
	// These read the references in fields and in texts, and the claim to pods, when first needed.
	inFields, inTexts func() []reference
	selection         func() (spot, labels.Selector)
}

// A reference is one place where an object points at another.
type reference struct {
	// rule tells apart the entries of rules and textRules.
	rule       int
	kind, name string
	selector   map[string]any
	// namespaces is empty for the holder's own, and holds anywhere for all.
	namespaces []string
	// port is nil unless the reference is to a port of the target.
	port     any
	optional bool
	loose    bool
	// keys are those that the target's data must have.
	keys []spot
	// container is set for a reference to a port of that very container.
	container *spot
	// field holds the name, selector or port. namespaceField may be the same.
	field, namespaceField pipelines.Path
}

const anywhere = "*"

type cacheKey struct {
	document weak.Pointer[pipelines.Document]
	item     string
}

// cache holds an object's facts for as long as its document lives. Nearly all
// documents are the same from one rendering to the next.
var cache sync.Map

func factsOf(object pipelines.Object) *facts {
	if object.Document == nil {
		return readFacts(object)
	}
	key := cacheKey{weak.Make(object.Document), object.Item.String()}
	if entry, ok := cache.Load(key); ok {
		// A predicted object has other content under the same document.
		if known := entry.(*facts); reflect.ValueOf(known.content).UnsafePointer() == reflect.ValueOf(object.Content).UnsafePointer() {
			return known
		}
	}
	read := readFacts(object)
	read.text = object.Document.Text
	if _, replaced := cache.Swap(key, read); !replaced {
		runtime.AddCleanup(object.Document, func(key cacheKey) { cache.Delete(key) }, key)
	}
	return read
}

func readFacts(object pipelines.Object) *facts {
	f := &facts{content: object.Content, kind: object.Kind(), name: object.Name(), written: object.Namespace()}
	_, spelled := namespaceField.Get(object.Content)
	f.blank = spelled && f.written == ""
	if group, _, ok := strings.Cut(object.APIVersion(), "/"); ok {
		f.group = group
	}
	root := spot{value: f.content}
	phases := root.at("metadata.annotations").key("helm.sh/hook").text()
	f.hooks = strings.Fields(strings.ReplaceAll(phases, ",", " "))
	if field, ok := secretMakers[f.kind]; ok {
		f.secret = root.at(field).text()
	}

	owner, ports := root, root.all("spec.ports.*")
	pod, isPod := podOf(f.kind, root)
	if isPod {
		f.workload, owner, ports = true, pod, slices.Concat(pod.all("spec.containers.*.ports.*"), pod.all("spec.initContainers.*.ports.*"))
	}
	f.pod, f.labels, f.ports = pod, owner.at("metadata.labels").fields(), portsOf(ports)
	if isPod {
		f.podLabels = lo.MapValues(f.labels, func(value any, _ string) string { return fmt.Sprint(value) })
	}
	f.inFields = sync.OnceValue(func() []reference { return f.follow(rules, 0) })
	f.inTexts = sync.OnceValue(func() []reference { return textReferences(f.kind, f.content) })
	f.selection = sync.OnceValues(f.readSelection)
	return f
}

// WiredAlike reports whether two objects offer and ask for the same, as far as the built-in rules see outside texts.
func WiredAlike(a, b pipelines.Object) bool {
	x, y := factsOf(a), factsOf(b)
	offers := func(f *facts) []any {
		at, _ := f.selection()
		return []any{f.kind, f.name, f.written, f.secret, f.hooks, f.labels, f.ports, f.keys(), at.value}
	}
	return reflect.DeepEqual(offers(x), offers(y)) && slices.EqualFunc(x.inFields(), y.inFields(), func(a, b reference) bool {
		return a.same(b) && a.optional == b.optional && reflect.DeepEqual(a.keys, b.keys)
	})
}

// portsOf returns the names and the numbers of ports.
func portsOf(ports []spot) (known []any) {
	for _, port := range ports {
		known = append(known, port.key("name").value, port.key("port").value, port.key("containerPort").value)
	}
	return known
}

func podOf(kind string, root spot) (spot, bool) {
	if kind == pods {
		return root, true
	}
	for _, field := range podTemplates {
		if pod := root.at(field); pod.at("spec.containers").value != nil {
			return pod, true
		}
	}
	return spot{}, false
}

// follow returns the references that some rules find, and numbers those from first.
func (f *facts) follow(rules []rule, first int) []reference {
	var found []reference
	for i, r := range rules {
		start := spot{value: f.content}
		if r.holders == pods {
			start = f.pod.key("spec")
		} else if r.holders != everyKind && !slices.Contains(strings.Fields(r.holders), f.kind) {
			continue
		}
		r.loose = r.loose || r.needlessWith != "" && slices.ContainsFunc(start.all(r.needlessWith), func(s spot) bool { return s.text() != "" })
		for _, place := range start.all(r.at) {
			found = append(found, r.read(first+i, place)...)
		}
	}
	return found
}

// read returns the reference at a place, and one more for each port that it asks for.
func (r rule) read(number int, place spot) []reference {
	ref := reference{rule: number, kind: r.kind, optional: place.key("optional").value == true, loose: r.loose}
	if r.own {
		ref.kind, ref.container = pods, &place
		return r.ports(ref, place)
	}
	if r.key != "" {
		ref.keys = place.all(r.key)
	}
	if r.kindAt != "" {
		ref.kind = cmp.Or(place.at(r.kindAt).text(), r.kind)
	}
	switch {
	case r.selector != "":
		at := place.at(r.selector)
		ref.selector, ref.field = at.fields(), at.path
	case r.qualified != "":
		at := place.key(r.qualified)
		namespace, name, _ := strings.Cut(at.text(), "/")
		ref.name, ref.namespaces, ref.field, ref.namespaceField = name, []string{namespace}, at.path, at.path
	default:
		at := place.at(r.name)
		ref.name, ref.field = at.text(), at.path
	}
	if ref.name == "" && len(ref.selector) == 0 {
		return nil
	}
	if r.namespace != "" {
		at := place.at(r.namespace)
		ref.namespaces, ref.namespaceField = namespacesAt(at), at.path
	}
	return append([]reference{ref}, r.ports(ref, place)...)
}

// ports returns a copy of a reference for each port that it asks for.
func (r rule) ports(ref reference, place spot) (found []reference) {
	if r.port == "" {
		return nil
	}
	ports := place.all(r.port)
	if len(ports) == 0 && r.usualPort != nil {
		ports = []spot{{place.path, r.usualPort}}
	}
	for _, port := range ports {
		ref.port, ref.field, ref.keys = port.value, port.path, nil
		found = append(found, ref)
	}
	return found
}

// namespacesAt reads a namespace, or a monitor's selector of namespaces.
func namespacesAt(at spot) []string {
	if at.key("any").value == true {
		return []string{anywhere}
	}
	var names []string
	for _, name := range append(at.all("matchNames.*"), at) {
		if name.text() != "" {
			names = append(names, name.text())
		}
	}
	return names
}

func textReferences(kind string, content map[string]any) []reference {
	if kind == crd {
		return nil // A schema is huge, and its text is prose.
	}
	var found []reference
	model.Walk(content, func(path pipelines.Path, value any) {
		text, ok := value.(string)
		if !ok {
			return
		}
		for i, r := range textRules {
			if r.argument && path.LastKey() != "args" && path.LastKey() != "command" || !strings.Contains(strings.ToLower(text), r.hint) {
				continue
			}
			for _, match := range r.pattern.FindAllStringSubmatch(text, -1) {
				field := slices.Clone(path)
				found = append(found, reference{
					rule: len(rules) + i, kind: r.kind, field: field, namespaceField: field,
					name: match[r.pattern.SubexpIndex("name")], namespaces: []string{match[r.pattern.SubexpIndex("namespace")]},
				})
			}
		}
	})
	return found
}

// A spot is a value in an object, with the way to it. A missing value is nil.
type spot struct {
	path  pipelines.Path
	value any
}

func (s spot) text() string {
	text, _ := s.value.(string)
	return text
}

func (s spot) fields() map[string]any {
	fields, _ := s.value.(map[string]any)
	return fields
}

func (s spot) key(key string) spot { return spot{s.path.Key(key), s.fields()[key]} }

func (s spot) at(keys string) spot {
	for key := range strings.SplitSeq(keys, ".") {
		s = s.key(key)
	}
	return s
}

// all returns the values that a path with * in it leads to.
func (s spot) all(keys string) []spot {
	if s.value == nil {
		return nil
	}
	if keys == "" {
		return []spot{s}
	}
	key, rest, _ := strings.Cut(keys, ".")
	if key != "*" {
		if s.fields()[key] == nil {
			return nil
		}
		return s.key(key).all(rest)
	}
	var found []spot
	items, _ := s.value.([]any)
	for i, item := range items {
		found = append(found, spot{s.path.Index(i), item}.all(rest)...)
	}
	for _, key := range slices.Sorted(maps.Keys(s.fields())) {
		found = append(found, s.key(key).all(rest)...)
	}
	return found
}
