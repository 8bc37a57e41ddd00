package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A runOn is a line that YAML may have read as more text of the scalar above it.
type runOn struct {
	above, joined string
	// line is that of the scalar, counted from 1.
	line      int
	separates bool
}

// runOns finds the items that are indented too far, and the document separators that have lost their line break.
func runOns(r, base *Rendering) (faults []Fault) {
	for _, object := range r.ChangedFrom(base) {
		if glued, fused := object.fusion(); fused {
			faults = append(faults, Fault{
				Kind: properties.StructureChanged, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Silent},
				Place: Place{File: object.File, Object: object.Kind()}, Name: object.Name(), spot: spot{rendering: r, at: object.at.below(glued.line)},
				Message: "the --- runs into the line above, so two documents are read as one, and the first is lost", Advice: keepLineBreak,
			})
			continue
		}
		for _, run := range object.runOns() {
			model.Walk(object.Content, func(field pipelines.Path, value any) {
				if text, _ := value.(string); strings.HasPrefix(text, run.joined) {
					faults = append(faults, run.fault(text).In(r, object, slices.Clone(field)))
				}
			})
		}
	}
	return faults
}

const keepLineBreak = "Keep the line break before the ---: end the action above it with }}, not -}}."

func (run runOn) fault(got string) Fault {
	fault := Fault{
		Kind: properties.ValueChanged, Stage: pipelines.StageYAML, Cause: properties.CauseLayout,
		Want: run.above, Got: got, Evidence: evidence.Set{evidence.Silent},
		Message: fmt.Sprintf("the item %s is indented too far, and runs into the one above", shown(strings.TrimPrefix(run.joined, run.above+" - "))),
	}
	if run.separates {
		fault.Message, fault.Advice = "the --- runs into the line above, which arrives as "+shown(got), keepLineBreak
	}
	return fault
}

// fusion returns the separator at which a second document has run into an object's own.
func (o Object) fusion() (runOn, bool) {
	if slices.ContainsFunc(o.Document.Duplicates, func(d pipelines.Duplicate) bool { return d.Field.String() == "kind" }) {
		for _, run := range o.runOns() {
			if run.separates {
				return run, true
			}
		}
	}
	return runOn{}, false
}

var beforeSeparator = regexp.MustCompile(`^(?:- )?(?:[^ ]+: )?(.*[^ -])---$`)

// runOnsIn returns each scalar item whose next line is an item further right, and each scalar
// that ends in a separator, where the next line could begin a document.
func runOnsIn(text string) (runs []runOn) {
	var glued []runOn
	above, depth, number := runOn{}, 0, 0
	for line := range strings.Lines(text) {
		number++
		bare := strings.TrimSpace(line)
		if bare == "" {
			continue
		}
		if line[0] != ' ' && line[0] != '-' {
			runs = append(runs, glued...)
		}
		if glued = nil; strings.HasSuffix(bare, "---") {
			if parts := beforeSeparator.FindStringSubmatch(bare); parts != nil {
				glued = []runOn{{above: parts[1], joined: parts[1] + "---", line: number, separates: true}}
			}
		}
		item, isItem := strings.CutPrefix(bare, "- ")
		indent := strings.IndexByte(line, '-')
		if isItem && above.above != "" && indent > depth {
			above.joined = above.above + " - " + item
			runs = append(runs, above)
		}
		if above, depth = (runOn{line: number}), indent; isItem && !strings.HasSuffix(item, ":") {
			above.above = item
		}
	}
	return append(runs, glued...)
}
