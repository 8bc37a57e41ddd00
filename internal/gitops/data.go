package gitops

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A datum is one entry of a ConfigMap or a Secret.
type datum struct {
	text  string
	place func() place
}

// data returns the entries of a ConfigMap or a Secret. An encrypted one is a stand-in.
func (o *object) data() map[string]datum {
	all := map[string]datum{}
	for _, block := range []string{"data", "stringData"} {
		entries, _ := o.Content[block].(map[string]any)
		for key, value := range entries {
			text := fmt.Sprint(value)
			if block == "data" && o.Kind() == "Secret" {
				// The server refuses what is not base64.
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			if unknown.IsCipherText(text) {
				text = unknown.StandIn(key)
			}
			all[key] = datum{text, func() place { return o.locate(at(block, key)) }}
		}
	}
	return all
}

// copyFrom has the Flux Operator fill an object with the data of another.
const copyFrom = "fluxcd.controlplane.io/copyFrom"

// dataOf returns the entries of the ConfigMap or Secret of an id, or nil if only the cluster has them.
// One that is written without any is there for some controller to fill.
func (c *cluster) dataOf(wanted id) map[string]datum {
	o := c.find(wanted)
	if o != nil && o.text("metadata", "annotations", copyFrom) != "" {
		wanted.namespace, wanted.name, _ = strings.Cut(o.text("metadata", "annotations", copyFrom), "/")
		o = c.find(wanted)
	}
	if o == nil || len(o.data()) == 0 {
		return nil
	}
	return o.data()
}

// generatedSuffix is the hash that kustomize adds to the name of a generated object.
var generatedSuffix = regexp.MustCompile(`-[245-9bcdfghkmt]{10}$`)

// expectData is like expect for a ConfigMap or a Secret. Many live only in the cluster, so it takes a near miss.
func (d *Deployment) expectData(wanted id, field model.Path, consequence string) {
	c := d.cluster
	c.later = append(c.later, func() {
		other, near := c.meant(wanted)
		advice := "Did you mean the " + other.String() + "?"
		for known := range c.objects {
			switch {
			case known.name == wanted.name && known.namespace == wanted.namespace && known.kind != d.declared.kind() && !strings.HasSuffix(known.kind, sourceGroup):
				// It is there after all, or an ExternalSecret or the like makes it.
				return
			case known.kind == wanted.kind && known.namespace == wanted.namespace && generatedSuffix.ReplaceAllString(known.name, "") == wanted.name:
				near, advice = true, "Kustomize adds a hash to its name. Set disableNameSuffixHash, or give kustomize a nameReference for this field."
			}
		}
		if near {
			d.slip(properties.DanglingReference, namesNothing, field, fmt.Sprintf("the cluster gets no %s, so %s", wanted, consequence), advice)
		}
	})
}
