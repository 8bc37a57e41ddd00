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

// A runOn is a line that YAML may have read as more of what stands above it.
type runOn struct {
	sort runOnSort
	// above is the scalar or the comment, and joined is that with the line.
	above, joined string
	// line is that of above, counted from 1.
	line int
}

type runOnSort int

const (
	itemIntoItem runOnSort = iota
	separatorIntoScalar
	entryIntoComment
)

// runOns finds the lines that have lost their line break, and the items that are indented too far.
func runOns(r, base *Rendering) (faults []Fault) {
	for _, object := range r.ChangedFrom(base) {
		if glued, fused := object.fusion(); fused {
			faults = append(faults, glued.loss(r, object, "the --- runs into the line above, so two documents are read as one, and the first is lost", keepLineBreak))
			continue
		}
		for _, run := range object.runOns() {
			inText := false
			model.Walk(object.Content, func(field pipelines.Path, value any) {
				text, _ := value.(string)
				if inText = inText || strings.Contains(text, run.joined); run.sort != entryIntoComment && strings.HasPrefix(text, run.joined) {
					faults = append(faults, run.change(text).In(r, object, slices.Clone(field)))
				}
			})
			if run.sort == entryIntoComment && !inText {
				message := fmt.Sprintf("%s runs into the comment above it, and is lost", shown(strings.TrimSpace(strings.TrimPrefix(run.joined, run.above))))
				faults = append(faults, run.loss(r, object, message, "Start the block on a line of its own, with nindent."))
			}
		}
	}
	return faults
}

const keepLineBreak = "Keep the line break before the ---: end the action above it with }}, not -}}."

// loss is the fault of a run-on that leaves no field to point at.
func (run runOn) loss(r *Rendering, object Object, message, advice string) Fault {
	return Fault{
		Kind: properties.StructureChanged, Stage: pipelines.StageYAML, Cause: properties.CauseLayout, Evidence: evidence.Set{evidence.Silent},
		Place: Place{File: object.File, Object: object.Kind()}, Name: object.Name(), spot: spot{rendering: r, at: object.at.below(run.line)},
		Message: message, Advice: advice,
	}
}

func (run runOn) change(got string) Fault {
	fault := Fault{
		Kind: properties.ValueChanged, Stage: pipelines.StageYAML, Cause: properties.CauseLayout,
		Want: run.above, Got: got, Evidence: evidence.Set{evidence.Silent},
		Message: fmt.Sprintf("the item %s is indented too far, and runs into the one above", shown(strings.TrimPrefix(run.joined, run.above+" - "))),
	}
	if run.sort == separatorIntoScalar {
		fault.Message, fault.Advice = "the --- runs into the line above, which arrives as "+shown(got), keepLineBreak
	}
	return fault
}

// fusion returns the separator at which a second document has run into an object's own.
func (o Object) fusion() (runOn, bool) {
	if slices.ContainsFunc(o.Document.Duplicates, func(d pipelines.Duplicate) bool { return d.Field.String() == "kind" }) {
		for _, run := range o.runOns() {
			if run.sort == separatorIntoScalar {
				return run, true
			}
		}
	}
	return runOn{}, false
}

// A textLine is one that is not blank. The zero textLine stands for the end of the text.
type textLine struct {
	bare           string
	number, column int
}

func runOnsIn(text string) (runs []runOn) {
	var above textLine
	meet := func(below textLine) {
		for _, find := range [...]func(above, below textLine) (runOn, bool){deeperItem, gluedSeparator, swallowedEntry} {
			if run, found := find(above, below); found {
				runs = append(runs, run)
			}
		}
		above = below
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if bare := strings.TrimSpace(line); bare != "" {
			meet(textLine{bare, number, strings.IndexByte(line, bare[0])})
		}
	}
	meet(textLine{})
	return runs
}

// deeperItem finds a scalar item whose next line is an item further right.
func deeperItem(above, below textLine) (runOn, bool) {
	item, isItem := strings.CutPrefix(above.bare, "- ")
	if !isItem || strings.HasSuffix(item, ":") || !strings.HasPrefix(below.bare, "- ") || below.column <= above.column {
		return runOn{}, false
	}
	return runOn{itemIntoItem, item, item + " " + below.bare, above.number}, true
}

var beforeSeparator = regexp.MustCompile(`^(?:- )?(?:[^ ]+: )?(.*[^ -])---$`)

// gluedSeparator finds a scalar that ends in a separator, where the next line could begin a document.
func gluedSeparator(above, below textLine) (runOn, bool) {
	if !strings.HasSuffix(above.bare, "---") || below.column > 0 || strings.HasPrefix(below.bare, "-") {
		return runOn{}, false
	}
	parts := beforeSeparator.FindStringSubmatch(above.bare)
	if parts == nil {
		return runOn{}, false
	}
	return runOn{separatorIntoScalar, parts[1], parts[1] + "---", above.number}, true
}

var beforeEntry = regexp.MustCompile(`^(#+ *[^ #].*?)( {4,})(?:- \S|[a-z][\w./-]*:(?: |$))`)

// swallowedEntry finds a comment that goes on with an entry or an item, behind the very indent that this would need.
func swallowedEntry(above, below textLine) (runOn, bool) {
	if !strings.HasPrefix(above.bare, "#") || strings.HasPrefix(below.bare, "#") {
		return runOn{}, false
	}
	parts := beforeEntry.FindStringSubmatch(above.bare)
	if parts == nil || !slices.Contains([]int{above.column, below.column, below.column - len("- ")}, len(parts[2])) {
		return runOn{}, false
	}
	return runOn{entryIntoComment, parts[1], above.bare, above.number}, true
}
