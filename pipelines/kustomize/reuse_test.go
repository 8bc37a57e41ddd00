package kustomize_test

import (
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/manifestfuzz/manifestfuzz/pipelines/kustomize"
)

const checkout = `
-- app/kustomization.yaml --
resources: [../base]
configMapGenerator: [{name: settings, files: [colour]}]
-- app/colour --
red
-- base/kustomization.yaml --
resources: [account.yaml]
-- base/account.yaml --
{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}}
-- unused.txt --
spare
`

func TestALeafTakesItsTwinsObjectsOnlyIfItReadsTheSame(t *testing.T) {
	build := func(files, namespace string, twin *kustomize.Built) (built *kustomize.Built, root string) {
		root, err := filepath.EvalSymlinks(t.TempDir())
		if err == nil {
			err = txtar.Write(txtar.Parse([]byte(files)), root)
		}
		if err == nil {
			built, err = kustomize.Leaf{Dir: filepath.Join(root, "app"), Twin: twin, Edit: func(k *types.Kustomization) { k.Namespace = namespace }}.Build()
		}
		if err != nil {
			t.Fatal(err)
		}
		return built, root
	}
	twin, _ := build(checkout, "apps", nil)
	same, root := build(strings.Replace(checkout, "spare", "other", 1), "apps", twin)
	if first := same.Objects[0]; unsafe.StringData(first.Text) != unsafe.StringData(twin.Objects[0].Text) || !strings.HasPrefix(first.File, root) || len(same.Read) != len(twin.Read) {
		t.Errorf("got %+v, want the twin's objects with files of their own", same)
	}
	for _, c := range []struct{ old, new, namespace string }{{"red", "blue", "apps"}, {"shop", "till", "apps"}, {"apps", "others", "others"}} {
		built, _ := build(strings.Replace(checkout, c.old, c.new, 1), c.namespace, twin)
		if text := built.Objects[0].Text + built.Objects[1].Text; !strings.Contains(text, c.new) {
			t.Errorf("%s is missing from\n%s", c.new, text)
		}
	}
}
