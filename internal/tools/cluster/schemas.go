package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/discovery"
)

type schemas map[string]json.RawMessage

// WriteSchemas gives kubeconform a file for each kind in $SCHEMAS, so that it needs no network.
func (c *Cluster) WriteSchemas() error {
	client, err := discovery.NewDiscoveryClientForConfig(c.Config())
	if err != nil {
		return err
	}
	data, err := client.RESTClient().Get().AbsPath("/openapi/v2").DoRaw(context.Background())
	var document struct{ Definitions schemas }
	if err := errors.Join(err, json.Unmarshal(data, &document)); err != nil {
		return err
	}
	for name := range document.Definitions {
		if !strings.Contains(name, ".v1.") {
			continue
		}
		used := schemas{}
		used.collect(name, document.Definitions)
		schema, err := json.Marshal(map[string]any{"$ref": "#/definitions/" + name, "definitions": used})
		kind := strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))
		if err := errors.Join(err, os.WriteFile(filepath.Join(c.dir, kind+".json"), schema, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// collect adds a definition, and those that it refers to.
func (s schemas) collect(name string, all schemas) {
	if s[name] != nil {
		return
	}
	s[name] = all[name]
	for _, rest := range strings.Split(string(all[name]), `"#/definitions/`)[1:] {
		other, _, _ := strings.Cut(rest, `"`)
		s.collect(other, all)
	}
}
