package crd

import (
	"regexp"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// An omission says why a document is not sent to the server.
type omission string

const (
	aPatch    omission = "patches"
	aTemplate omission = "documents that are YAML only once a tool fills them in"
	// foreign documents get no note: nobody expects them to be checked.
	foreign omission = "other tools' data"
)

var (
	templateSyntax = regexp.MustCompile(`\{\{|\{%|<%|%\{|\$\{|\{\w+\}|(?m)^#@|(?m)(^|[\s:])(@\w+@|%\w+%|\$\w+\s*$|\.\.\.\s*$)`)
	patchWord      = regexp.MustCompile(`(?i)(^|[^a-z])patch(es)?([^a-z]|$)`)
	declaresKind   = regexp.MustCompile(`(?m)^kind\s*:|"kind"\s*:`)
	hasMetadata    = regexp.MustCompile(`(?m)^metadata\s*:`)
)

// omit returns "" for a document that is meant to be applied as it is. folder
// is the target's own name.
func omit(s source, document *pipelines.Document, folder string) omission {
	broken := document.Err != nil && document.Err.Stage == pipelines.StageYAML
	switch {
	case broken && !declaresKind.MatchString(s.text):
		return foreign
	case broken && templateSyntax.MatchString(document.Text):
		return aTemplate
	case broken:
		return ""
	case document.Err != nil && declaresKind.MatchString(document.Text) && hasMetadata.MatchString(document.Text):
		// A manifest that lacks its apiVersion.
		return ""
	}
	why := foreign
	for _, object := range document.Objects(s.name) {
		switch {
		case !isForCluster(object):
		case isPatch(object, folder):
			why = aPatch
		default:
			return ""
		}
	}
	return why
}

// isForCluster tells manifests from tools' settings, which have a kind too, but mostly no name.
func isForCluster(object pipelines.Object) bool {
	metadata, _ := object.Content["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	group, _, _ := strings.Cut(object.APIVersion(), "/")
	return (metadata["name"] != nil || metadata["generateName"] != nil) &&
		annotations["config.kubernetes.io/local-config"] != "true" && !strings.HasSuffix(group, "config.k8s.io")
}

func isPatch(object pipelines.Object, folder string) bool {
	if object.Kind() == model.DefinitionKind {
		spec, _ := object.Content["spec"].(map[string]any)
		return spec["names"] == nil && spec["group"] == nil
	}
	directive := false
	model.Walk(object.Content, func(field pipelines.Path, _ any) {
		key := field.LastKey()
		directive = directive || key == "$patch" || key == "$retainKeys" || strings.HasPrefix(key, "$setElementOrder/")
	})
	// The sample of a kind such as PatchSet is named after it.
	return directive || patchWord.MatchString(folder+"/"+object.File) && !strings.Contains(object.Kind(), "Patch")
}
