package gitops

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

type argoHelm struct {
	ReleaseName             string         `json:"releaseName"`
	Namespace               string         `json:"namespace"`
	ValueFiles              []string       `json:"valueFiles"`
	IgnoreMissingValueFiles bool           `json:"ignoreMissingValueFiles"`
	Values                  string         `json:"values"`
	ValuesObject            map[string]any `json:"valuesObject"`
	Parameters              []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	KubeVersion          string   `json:"kubeVersion"`
	APIVersions          []string `json:"apiVersions"`
	SkipCRDs             bool     `json:"skipCrds"`
	SkipSchemaValidation bool     `json:"skipSchemaValidation"`
}

// helm prepares what Argo CD gives helm template, for the chart in a folder or else from a repository.
func (a *application) helm(dir string) {
	h := cmp.Or(a.source.Helm, &argoHelm{})
	r := newRelease(cmp.Or(h.ReleaseName, a.declared.Name()))
	// Argo CD runs no tests.
	r.values.Templated, r.skipTests, r.skipCRDs, r.skipSchema = true, true, h.SkipCRDs, h.SkipSchemaValidation
	r.kubeVersion, r.apiVersions = h.KubeVersion, h.APIVersions
	a.release, a.namespace = r, cmp.Or(h.Namespace, a.namespace, "default")
	if dir == "" {
		url := strings.TrimSuffix(a.source.RepoURL, "/")
		if !strings.Contains(url, "://") {
			url = "oci://" + url
		}
		repository, name := path.Split(strings.TrimSuffix(url+"/"+a.source.Chart, "/"))
		a.fetched(localchart.Ref{Repository: strings.TrimSuffix(repository, "/"), Name: name, Version: a.source.TargetRevision})
	}
	if dir != "" && !a.local(dir) || !a.merge(h, a.field.Key("helm")) {
		a.abandon()
	}
}

var bareComma = regexp.MustCompile(`\\?,`)

func (a *application) merge(h *argoHelm, field model.Path) bool {
	for i, name := range h.ValueFiles {
		files, known, ok := a.filesOf(name, field.Key("valueFiles").Index(i))
		if !known {
			a.lack("the values in " + lo.Ternary(strings.Contains(name, "://"), "a remote file", name))
		}
		for _, file := range files {
			isOwn := a.dir != "" && file == filepath.Join(a.dir, "values.yaml") && i == 0
			ok = ok && (isOwn || !exists(file) && h.IgnoreMissingValueFiles || a.layerFile(file, cmp.Or(a.dir, a.cluster.Root), field.Key("valueFiles").Index(i)))
		}
		if !ok {
			return false
		}
	}
	switch {
	case h.ValuesObject != nil && strings.TrimSpace(h.Values) != "":
		a.slipAt(properties.ValueIgnored, properties.CauseReplaced, "values", a.declared.locate(field.Key("values")),
			"valuesObject takes the place of values, and the two are not merged", "Move these into valuesObject.")
		fallthrough
	case h.ValuesObject != nil:
		a.layer(h.ValuesObject, a.declared.locate.below(field.Key("valuesObject")))
	case !a.layerText(h.Values, a.declared.locate(field.Key("values")), nil):
		return false
	}
	for i, p := range h.Parameters {
		value := a.expand(p.Value)
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = bareComma.ReplaceAllLiteralString(value, `\,`)
		}
		if !a.assign(lo.Ternary(p.ForceString, strvals.ParseIntoString, strvals.ParseInto), p.Name+"="+value, a.declared.locate(field.Key("parameters").Index(i).Key("name"))) {
			return false
		}
	}
	for i, p := range h.FileParameters {
		text, own := unknown.StandIn(p.Name), field.Key("fileParameters").Index(i)
		if files, _, _ := a.filesOf(p.Path, own.Key("path")); len(files) == 1 {
			var err error
			if text, err = userfile.ReadText(files[0]); err != nil {
				return a.layerFile(files[0], a.cluster.Root, own.Key("path"))
			}
			a.use(files[0])
		}
		if !a.assign(strvals.ParseLiteralInto, p.Name+"="+text, a.declared.locate(own.Key("name"))) {
			return false
		}
	}
	return true
}

// filesOf returns the files that an entry of valueFiles means, if they are known. ok is false after a slip.
func (a *application) filesOf(name string, field model.Path) (files []string, known, ok bool) {
	from := a.dir
	if ref, rest, _ := strings.Cut(name, "/"); strings.HasPrefix(ref, "$") && !strings.HasPrefix(strings.TrimLeft(ref, "${"), "ARGOCD_") {
		lender, found := lo.Find(a.spec.Sources, func(s argoSource) bool { return "$"+s.Ref == ref })
		if !found {
			a.slip(properties.DanglingReference, namesNothing, field, "no source has the ref "+ref[1:]+", so the release is not rendered", "Give one of the sources that ref.")
			return nil, true, false
		}
		if !a.cluster.isOurs(normalURL(lender.RepoURL), path.Dir(rest)) || pinnedRevision.MatchString(lender.TargetRevision) && !exists(inside(a.cluster.Root, rest)) {
			return nil, false, true
		}
		from, name = a.cluster.Root, rest
	}
	switch name = a.expand(name); {
	case from == "":
		// It lies in the chart, where values.yaml is the default anyway.
		return nil, path.Clean(name) == "values.yaml", true
	case strings.Contains(name, "://") || unknown.In(name):
		return nil, false, true
	case !path.IsAbs(name):
		name = path.Join(a.cluster.relative(from), name)
	}
	file := inside(a.cluster.Root, name)
	if matches, _ := doublestar.FilepathGlob(file); len(matches) > 0 && !exists(file) {
		return matches, true, true
	}
	return []string{file}, true, true
}
