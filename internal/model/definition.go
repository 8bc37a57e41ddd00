package model

import (
	"slices"
	"strings"
)

// DefinitionKind is the kind of the objects that define custom kinds.
const DefinitionKind = "CustomResourceDefinition"

// GroupKind names an object's kind across its versions: "Certificate.cert-manager.io".
func GroupKind(object map[string]any) string {
	apiVersion := textAt(object, "apiVersion")
	return textAt(object, "kind") + "." + apiVersion[:max(strings.LastIndexByte(apiVersion, '/'), 0)]
}

// DefinedKind returns the [GroupKind] of the objects that a definition serves.
func DefinedKind(definition map[string]any) string {
	return textAt(definition, "spec", "names", "kind") + "." + textAt(definition, "spec", "group")
}

// DefinedAPIs returns what definitions add to a server's discovery: each
// "example.com/v1", and each "example.com/v1/Shop".
func DefinedAPIs(definitions []map[string]any) []string {
	var all []string
	for _, definition := range definitions {
		field, _ := Path{}.Key("spec").Key("versions").Get(definition)
		versions, _ := field.([]any)
		for _, item := range versions {
			if version, _ := item.(map[string]any); version["served"] == true {
				apiVersion := textAt(definition, "spec", "group") + "/" + textAt(version, "name")
				all = append(all, apiVersion, apiVersion+"/"+textAt(definition, "spec", "names", "kind"))
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func textAt(node any, keys ...string) string {
	for _, key := range keys {
		fields, _ := node.(map[string]any)
		node = fields[key]
	}
	text, _ := node.(string)
	return text
}
