package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// installer describes helm install, as Helm 4 does it.
func (t *target) installer() pipelines.Installer {
	return pipelines.Installer{
		Name: "Helm", Applies: true, Review: t.review, Postpones: postponed, Record: t.record, Command: t.installCommand,
		Fate: t.fate, Versions: []string{versionInput, appVersionInput},
	}
}

var (
	metadata         = model.Path{}.Key("metadata")
	prefixField      = metadata.Key("generateName")
	annotationsField = metadata.Key("annotations")
	hookField        = annotationsField.Key(helmrelease.HookAnnotation)

	installEvents = []helmrelease.HookEvent{helmrelease.HookPreInstall, helmrelease.HookPostInstall}
	laterEvents   = []helmrelease.HookEvent{
		helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade, helmrelease.HookPreRollback, helmrelease.HookPostRollback,
		helmrelease.HookPreDelete, helmrelease.HookPostDelete, helmrelease.HookTest, "test-success",
	}
	// Charts that serve Helm 2 as well count on later ones to skip these.
	formerEvents = []helmrelease.HookEvent{"crd-install", "test-failure"}
)

// eventsOf returns the events of a hook, or nil for another object.
func eventsOf(object pipelines.Object) (events []helmrelease.HookEvent) {
	value, isHook := hookField.Get(object.Content)
	if !isHook {
		return nil
	}
	for event := range strings.SplitSeq(text(value), ",") {
		events = append(events, helmrelease.HookEvent(strings.ToLower(strings.TrimSpace(event))))
	}
	return events
}

func isUnknown(event helmrelease.HookEvent) bool {
	return !slices.Contains(installEvents, event) && !slices.Contains(laterEvents, event)
}

func postponed(object pipelines.Object) bool {
	events := eventsOf(object)
	atInstall := func(event helmrelease.HookEvent) bool { return slices.Contains(installEvents, event) }
	return events != nil && (slices.ContainsFunc(events, isUnknown) || !slices.ContainsFunc(events, atInstall))
}

// review finds what stops helm install before an object reaches the server.
func (t *target) review(objects []pipelines.Object) []pipelines.Objection {
	// Helm looks up the kinds of all objects before it sends the first, so only crds/ comes in time.
	early, late := map[string]bool{}, map[string]string{}
	filled := map[string]bool{}
	for _, object := range objects {
		if t.crdFiles[object.File] && object.Content != nil {
			filled[object.File] = true
		}
		if object.Kind() != model.DefinitionKind {
			continue
		}
		if kind := model.DefinedKind(object.Content); t.crdFiles[object.File] {
			early[kind] = true
		} else if !postponed(object) {
			late[kind] = object.File
		}
	}
	var objections []pipelines.Objection
	for i, object := range objects {
		objection := pipelines.Objection{Object: i}
		events, kind := eventsOf(object), ""
		if len(late) > 0 {
			kind = model.GroupKind(object.Content)
		}
		prefix, _ := prefixField.Get(object.Content)
		switch unknown := slices.IndexFunc(events, isUnknown); {
		case object.Content == nil:
			objection.Message = refusalOfBlank(object.Document.Text, t.crdFiles[object.File] && !filled[object.File])
		case t.crdFiles[object.File]:
		case unknown >= 0:
			objection.Field, objection.Silent, objection.Tolerated = hookField, true, slices.Contains(formerEvents, events[unknown])
			objection.Message = fmt.Sprintf("Helm knows no hook %q, so it leaves the %s out and reports success", events[unknown], object.Kind())
		case events != nil:
		case object.Name() != "" && text(prefix) != "":
			objection.Field = prefixField
			objection.Message = "Helm refuses an object that has both a name and a generateName"
		case late[kind] != "" && !early[kind]:
			objection.Field = model.Path{}.Key("kind")
			objection.Message = fmt.Sprintf("Helm looks for the kind %s before it installs its definition, %s; move that to crds/", object.Kind(), late[kind])
		}
		if objection.Message != "" {
			objections = append(objections, objection)
		}
	}
	return objections
}

var blankContent = memo.Func1(func(document string) (content map[string]any, err error) {
	err = yaml.Unmarshal([]byte(document), &content)
	return content, err
})

// refusalOfBlank says why Helm refuses a document without an object, or returns "".
func refusalOfBlank(document string, isAllOfDefinitions bool) string {
	// The document has been decoded once, so it is null or a mapping.
	content, _ := blankContent(document)
	switch {
	case content != nil && len(content) == 0:
		return "Helm refuses the document {}, which has no apiVersion and no kind"
	case content != nil && content["items"] == nil:
		return "Helm refuses a list whose items are null; write [] for none"
	case isAllOfDefinitions:
		return "Helm refuses a file in crds/ that holds no object"
	}
	return ""
}

// roomyRecord is a size that surely fits a Secret.
const roomyRecord = corev1.MaxSecretSize * 9 / 10

// record returns the Secret in which Helm keeps a release: the chart without its
// subcharts, the values and the manifests, as JSON that is compressed and encoded.
// It returns none for a release that fits without compression.
func (t *target) record(req pipelines.Request, output *pipelines.Output) (pipelines.Object, error) {
	r, err := t.translate(req)
	if err != nil {
		return pipelines.Object{}, err
	}
	given, err := t.allGiven(r)
	if err != nil {
		return pipelines.Object{}, err
	}
	stored := &helmrelease.Release{Name: r.name, Namespace: r.namespace, Version: 1, Chart: cloneChart(t.chart, nil), Config: given}
	if err := chartutil.ProcessDependencies(stored.Chart, given); err != nil {
		return pipelines.Object{}, err
	}
	var manifest strings.Builder
	for _, file := range output.Files {
		if !t.crdFiles[file.Name] {
			for _, document := range releaseutil.SplitManifests(file.Text) {
				fmt.Fprintf(&manifest, "---\n# Source: %s\n%s\n", path.Join(t.chart.Name(), file.Name), document)
			}
		}
	}
	stored.Manifest = manifest.String()
	plain, err := json.Marshal(stored)
	if err != nil || base64.StdEncoding.EncodedLen(len(plain)) < roomyRecord {
		return pipelines.Object{}, err
	}
	var packed bytes.Buffer
	// Helm's own level is slow, and matters only near the limit of a Secret.
	for _, level := range []int{gzip.BestSpeed, gzip.BestCompression} {
		packed.Reset()
		packer, _ := gzip.NewWriterLevel(&packed, level)
		_, err := packer.Write(plain)
		if err := errors.Join(err, packer.Close()); err != nil {
			return pipelines.Object{}, err
		}
		if base64.StdEncoding.EncodedLen(packed.Len()) < roomyRecord {
			break
		}
	}
	encoded := base64.StdEncoding.EncodeToString(packed.Bytes())
	return pipelines.Object{File: chartutil.ChartfileName, Content: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
		"metadata": map[string]any{"name": "sh.helm.release.v1." + r.name + ".v1"},
		"data":     map[string]any{"release": base64.StdEncoding.EncodeToString([]byte(encoded))},
	}}, nil
}
