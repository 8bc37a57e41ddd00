package gitops

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/manifestfuzz/manifestfuzz/internal/files/aliases"
	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/secret"
	"github.com/manifestfuzz/manifestfuzz/internal/unknown"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// This file merges a release's values, layer by layer, and notes the line of each.

// layer merges values as a values file would give them.
func (d *Deployment) layer(values map[string]any, locate locator) {
	d.release.values.Merged = loader.MergeMaps(d.release.values.Merged, asHelmReads(values))
	d.giveAll(values, locate)
}

// asHelmReads returns a copy whose numbers are floats.
func asHelmReads(values map[string]any) (floats map[string]any) {
	// Decoded content can be encoded, and read again.
	data, _ := json.Marshal(values)
	_ = json.Unmarshal(data, &floats)
	return floats
}

func (d *Deployment) giveAll(values map[string]any, locate locator) {
	model.Walk(values, func(field model.Path, value any) { d.give(field, value, locate, "") })
}

func (d *Deployment) give(field model.Path, value any, locate locator, via string) {
	if !model.IsScalar(value) || len(field) == 0 {
		return
	}
	if number, ok := value.(float64); ok && number == float64(int64(number)) {
		value = int64(number)
	}
	where := locate(field)
	given := model.Given{Input: field.String(), Value: value, Origin: where.origin(), Place: fmt.Sprintf("%s:%d", where.file, where.line)}
	if model.TypeOf(value) != model.String {
		given.Spelling = where.spelling
	}
	if model.IsNumber(value) {
		given.Via = via
	}
	d.release.standIns = d.release.standIns || unknown.In(value)
	d.release.values.Given = append(d.release.values.Given, given)
	if path := d.cluster.Path(where.file); len(d.reads) == 0 || d.reads[len(d.reads)-1] != path {
		d.reads = append(d.reads, path)
	}
}

// layerText merges a text of values, and reports whether Helm could read it. keep may be nil.
func (d *Deployment) layerText(text string, start place, keep func(key string) bool) bool {
	if unknown.In(strings.TrimSpace(text)) && !strings.Contains(text, ":") || unknown.IsCipherText(text) {
		d.lack("the values in " + start.file)
		return true
	}
	err := aliases.Check(text)
	var values map[string]any
	if err == nil {
		values, err = loader.LoadValues(bytes.NewReader([]byte(text)))
	}
	if err != nil {
		reason, line := secret.OfYAML(err).Error(), 1
		// Where the reason names no line, the first one stands for the text.
		_, _ = fmt.Sscanf(reason, "line %d:", &line)
		d.slipAt(properties.ParseError, properties.CauseLayout, "", start.down(line), "Helm cannot read the values: "+yamlLine.ReplaceAllString(reason, ""), "")
		return false
	}
	for key := range values {
		if keep != nil && !keep(key) {
			delete(values, key)
		}
	}
	d.layer(values, locatorOf(text, start))
	return true
}

// layerFile is layerText for a file, which a field of the declaring object names.
func (d *Deployment) layerFile(path, from string, field model.Path) bool {
	text, err := userfile.ReadText(path)
	if err != nil {
		message := "the values file " + d.cluster.relative(path) + " cannot be read, so the release is not rendered"
		d.slip(properties.DanglingReference, namesNothing, field, message, suggestPath(path, from))
		return false
	}
	d.use(path)
	return d.layerText(text, wholeFile(d.cluster.relative(path)), nil)
}

// assign sets a value with one of Helm's parsers of --set. Its errors would quote the value.
func (d *Deployment) assign(parse func(string, map[string]any) error, assignment string, where place) bool {
	own := map[string]any{}
	if parse(assignment, own) != nil || parse(assignment, d.release.values.Merged) != nil {
		name, _, _ := strings.Cut(assignment, "=")
		d.slipAt(properties.RenderError, unbuilt, name, where, "Helm cannot set "+name+": it does not fit the other values, or its value has a comma", `Write a comma as \,`)
		return false
	}
	model.Walk(own, func(field model.Path, value any) {
		// The items before the one that is set only hold its place.
		if merged, _ := field.Get(d.release.values.Merged); len(field) > 0 && reflect.DeepEqual(merged, value) {
			if _, isItem := field[len(field)-1].Index(); value != nil || !isItem {
				d.give(field, value, func(model.Path) place { return place{file: where.file, line: where.line} }, "set")
			}
		}
	})
	return true
}

// lack notes values that only the cluster has.
func (d *Deployment) lack(what string) {
	d.release.partial = true
	d.leave(what, "they are encrypted, or only the cluster has them, so only what no value could mend is reported")
}
