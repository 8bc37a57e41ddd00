package kustomize

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A resource is one object of a build.
type resource struct {
	id resid.ResId
	// file is relative to the target, or empty where a patch erased the trace.
	file string
	text string
}

func (r resource) objects() []pipelines.Object {
	return pipelines.DecodeDocument(r.text).Objects(r.file)
}

// building lets one build run at a time: kustomize keeps its schemas in global maps.
var building sync.Mutex

func (t *tree) build(files view, dir string) (built resmap.ResMap, err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize panics: %v", cause)
		}
	}()
	if t.ownSchema {
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	if t.deprecated {
		defer muteWarnings()()
	}
	options := krusty.MakeDefaultOptions()
	if t.unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(files, dir)
}

// nowhere stays open for good, in case another goroutine picked it up as os.Stderr.
var nowhere = sync.OnceValues(func() (*os.File, error) { return os.OpenFile(os.DevNull, os.O_WRONLY, 0) })

// muteWarnings keeps kustomize from warning of deprecated fields on each of
// hundreds of builds. It writes to os.Stderr and log, and has no switch for that.
func muteWarnings() (restore func()) {
	stderr, logged := os.Stderr, log.Writer()
	if null, err := nowhere(); err == nil {
		os.Stderr = null
	}
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
	}
}

func resourcesOf(built resmap.ResMap, keepOrigins bool) ([]resource, error) {
	var resources []resource
	for _, r := range built.Resources() {
		// GetGvk would look into the global schema.
		group, version := resid.ParseGroupVersion(r.GetApiVersion())
		next := resource{id: resid.ResId{Gvk: resid.Gvk{Group: group, Version: version, Kind: r.GetKind()}, Name: r.GetName()}}
		if origin, err := r.GetOrigin(); err == nil && origin != nil {
			next.file = filepath.ToSlash(cmp.Or(origin.Path, origin.ConfiguredIn))
		}
		if !keepOrigins {
			if err := r.SetOrigin(nil); err != nil {
				return nil, err
			}
		}
		text, err := r.AsYAML()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", r.GetKind(), r.GetName(), err)
		}
		next.text = string(text)
		resources = append(resources, next)
	}
	return resources, nil
}
