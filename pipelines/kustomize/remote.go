package kustomize

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	kresource "sigs.k8s.io/kustomize/api/resource"

	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
)

// remoteMark is in the name of the file, in memory only, that stands for a remote one.
const remoteMark = ".stands-for-remote-"

// isRemote reports whether kustomize would download or clone a resource.
func isRemote(path string) bool {
	// Append is the one exported way to ask kustomize whether it would clone.
	return isURL(path) || new(kresource.Origin).Append(path).Repo != ""
}

// standInForRemotes lets the rest of a kustomization be built. A remote resource
// makes no object, and a generator's remote file holds an unknown value.
func (t *tree) standInForRemotes(k *kustomization) error {
	before := len(t.remotes)
	standIn := func(address, text string) string {
		file := fmt.Sprint(k.file, remoteMark, len(t.remotes))
		t.remotes = append(t.remotes, address)
		t.disk.put(file, []byte(text))
		return filepath.Base(file)
	}
	for i, resource := range k.Resources {
		if isRemote(resource) {
			k.Resources[i] = standIn(resource, "")
		}
	}
	for _, generator := range generatorsOf(k.Kustomization) {
		for i, source := range generator.FileSources {
			key, address, _ := strings.Cut(source, "=")
			if isURL(source) {
				key, address = path.Base(source), source
			}
			if isURL(address) {
				generator.FileSources[i] = key + "=" + standIn(address, unknown.StandIn(address))
			}
		}
	}
	if len(t.remotes) == before {
		return nil
	}
	return t.rewrite(k)
}

// rewrite makes the build read a kustomization as it has been changed.
func (t *tree) rewrite(k *kustomization) (err error) {
	k.source, err = json.Marshal(k.Kustomization)
	t.disk.put(k.file, k.source)
	return err
}
