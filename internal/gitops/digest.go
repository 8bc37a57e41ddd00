package gitops

import (
	"crypto/sha256"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// Digest is the same for two deployments that must get the same verdict.
func (d *Deployment) Digest() [sha256.Size]byte {
	kinds := lo.Uniq(lo.Map(d.objects, func(o *object, _ int) string { return o.kind() }))
	parts := []any{
		d.Name(), d.namespace, d.applies, d.Needs(), d.Missing != nil,
		// A reason may name the checkout.
		lo.Map(d.unchecked, func(u model.Unchecked, _ int) string { return u.What }),
		lo.Map(d.slips, func(s model.Slip, _ int) string { return s.Subject + s.Message }),
		lo.Map(d.directives, func(one directive, _ int) string { return one.What }),
	}
	if d.release != nil {
		parts = append(parts, d.release.digest(d.Chart, d.Foreign))
	}
	// Decoded content can be encoded.
	data, _ := json.Marshal(parts)
	hash := sha256.New()
	hash.Write(data)
	used := lo.Filter(d.cluster.allDefinitions(), func(o *object, _ int) bool { return slices.Contains(kinds, model.DefinedKind(o.Content)) })
	for _, o := range slices.Concat(d.objects, used) {
		hash.Write(o.digest())
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

func (o *object) digest() []byte {
	sum := sha256.Sum256([]byte(o.Document.Text))
	return sum[:]
}

// digest holds all that Helm is given. A chart of the checkout counts by its content, and another by its place.
func (r *release) digest(path string, foreign bool) any {
	hash := sha256.New()
	if !foreign && path != "" {
		// A file that cannot be read keeps the chart from loading.
		_ = fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, _ error) error {
			data, _ := userfile.Read(filepath.Join(path, name))
			hash.Write(append([]byte(name+"\x00"), data...))
			if name == chartutil.ChartfileName && strings.Contains(string(data), "file://") {
				// What it depends on lies outside it.
				hash.Write([]byte(path))
			}
			return nil
		})
		path = ""
	}
	spellings := lo.Map(r.values.Given, func(g model.Given, _ int) []any { return []any{g.Input, g.Spelling, g.Via} })
	return []any{
		path, hash.Sum(nil), r.name, r.values.Merged, spellings, r.postRenderers, r.kubeVersion, r.apiVersions,
		[]bool{r.skipCRDs, r.skipHooks, r.skipTests, r.skipSchema, r.values.Templated, r.partial},
	}
}
