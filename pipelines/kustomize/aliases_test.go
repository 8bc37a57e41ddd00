package kustomize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

// nestedAliases grows ninefold at each level.
func nestedAliases(levels int) string {
	text := "a0: &a0 x\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return text
}

func TestAliasBombsAreRefusedWhereverKustomizeParses(t *testing.T) {
	for shape, bomb := range map[string]string{
		"deep":    configMap + nestedAliases(12),
		"wide":    configMap + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 200) + "]\n",
		"endless": configMap + "a: &a [*a]\n",
		"late":    strings.Replace(configMap, "name: a", "name: b", 1) + "--- # next\n" + configMap + nestedAliases(12),
	} {
		inline := fmt.Sprintf("%q", bomb)
		const plugin = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, "
		for _, kustomization := range []string{
			"resources: [bomb]", "resources: [base]", "patches: [{path: bomb}]", "patches: [{patch: " + inline + "}]",
			"patchesStrategicMerge: [bomb]", "patchesStrategicMerge: [" + inline + "]", "patchesJson6902: [{patch: " + inline + "}]",
			"replacements: [{path: bomb}]", "crds: [bomb]", "configurations: [bomb]", "openapi: {path: bomb}",
			"transformers: [bomb]", "generators: [" + inline + "]", "transformers: [by-path]", "transformers: [by-text]",
		} {
			dir := unpack(t, "-- kustomization.yaml --\n"+kustomization+"\n-- bomb --\n"+bomb+
				"-- base/kustomization.yaml --\nresources: [bomb]\n-- base/bomb --\n"+bomb+
				"-- by-path --\n"+plugin+"path: bomb}\n-- by-text --\n"+plugin+"patch: "+inline+"}\n")
			if _, err := kustomize.Dir(dir).Describe(); err == nil || !strings.Contains(err.Error(), "excessive aliasing") {
				t.Errorf("%s in %.40s: got %.200v", shape, kustomization, err)
			}
		}
		dir := unpack(t, "-- kustomization.yaml --\n"+bomb)
		if _, err := kustomize.Dir(dir).Describe(); err == nil || !strings.Contains(err.Error(), "excessive aliasing") {
			t.Errorf("%s as the kustomization: got %.200v", shape, err)
		}
	}
}

func TestAliasesAddUpOverFiles(t *testing.T) {
	archive := "-- kustomization.yaml --\nresources: [a, b, c, d, e, f, g, h]\n"
	for _, name := range "abcdefgh" {
		archive += fmt.Sprintf("-- %c --\n%s%s", name, configMap, nestedAliases(4))
	}
	if _, err := kustomize.Dir(unpack(t, archive)).Describe(); err == nil || !strings.Contains(err.Error(), "excessive aliasing") {
		t.Errorf("got %v", err)
	}
}

func TestOrdinaryAliasesAndMereTextAreBuilt(t *testing.T) {
	dir := unpack(t, "-- kustomization.yaml --\nresources: [a.yaml]\nconfigMapGenerator: [{name: b, files: [bomb.yaml]}]\n"+
		"-- a.yaml --\n"+configMap+nestedAliases(2)+"-- bomb.yaml --\n"+nestedAliases(12))
	if _, err := kustomize.Dir(dir).Describe(); err != nil {
		t.Error(err)
	}
}
