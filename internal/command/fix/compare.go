package fix

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A comparer holds renderings of an edited pipeline against those of the original.
type comparer struct {
	original pipelines.Pipeline
	// compared maps two texts of a document to their differences.
	compared sync.Map
}

// A difference is the highest field at which two objects part. Without a field,
// the objects cannot be paired.
type difference struct {
	apiVersion, kind string
	field            pipelines.Path
	old, new         any
	// reshapes is true if only one side has the field.
	reshapes bool
	// file and document say where in the output the object is.
	file, document int
}

func (d difference) sameField(other difference) bool {
	return d.file == other.file && d.document == other.document && slices.Equal(d.field, other.field)
}

// rerenders is how often the original is rendered again, to tell random fields from changed ones.
// A field may have only two values, as the first of a map's keys has.
const rerenders = 16

// changed says how the edits change the objects of a sample, or returns "".
func (c *comparer) changed(ctx context.Context, edited pipelines.Pipeline, s sample, exact bool) (string, error) {
	request := pipelines.Request{Values: s.values, Via: s.via, Exact: exact}
	before, err := render(ctx, c.original, request)
	if before == nil {
		return "", err
	}
	after, err := render(ctx, edited, request)
	if after == nil {
		return fmt.Sprintf("with the edit, rendering fails for %s", s), err
	}
	left := c.outputs(before, after)
	// One object that Kubernetes refuses is enough to fail the install.
	installed := !slices.ContainsFunc(left, difference.wasRefused)
	left = slices.DeleteFunc(left, func(d difference) bool { return s.allows(d, installed) })
	for range rerenders {
		if len(left) == 0 {
			break
		}
		again, err := render(ctx, c.original, request)
		if again == nil {
			return "", err
		}
		random := c.outputs(before, again)
		left = slices.DeleteFunc(left, func(d difference) bool { return slices.ContainsFunc(random, d.sameField) })
	}
	switch {
	case len(left) == 0:
		return "", nil
	case left[0].field == nil:
		return fmt.Sprintf("the edit breaks the output for %s", s), nil
	}
	d := left[0]
	return fmt.Sprintf("the edit changes the %s's %s for %s", d.kind, d.field.Field(), s), nil
}

func (c *comparer) outputs(before, after *pipelines.Output) []difference {
	if len(before.Files) != len(after.Files) {
		return []difference{{}}
	}
	var all []difference
	for i, file := range before.Files {
		if file.Text == after.Files[i].Text {
			continue
		}
		old, edited := pipelines.Split(file.Text), pipelines.Split(after.Files[i].Text)
		if len(old) != len(edited) {
			all = append(all, difference{file: i})
			continue
		}
		for n := range old {
			for _, d := range c.documents(old[n].Text, edited[n].Text) {
				d.file, d.document = i, n
				all = append(all, d)
			}
		}
	}
	return all
}

func (c *comparer) documents(before, after string) []difference {
	if before == after {
		return nil
	}
	key := sha256.Sum256([]byte(before + "\x00" + after))
	if known, ok := c.compared.Load(key); ok {
		return known.([]difference)
	}
	var found []difference
	old, edited := pipelines.DecodeDocument(before), pipelines.DecodeDocument(after)
	switch objects, others := old.Objects(""), edited.Objects(""); {
	case old.Err != nil:
		// What did not parse has no objects to keep.
	case edited.Err != nil || len(objects) != len(others):
		found = []difference{{}}
	default:
		for i, object := range objects {
			for _, d := range model.WholeListDifferences(object.Content, others[i].Content) {
				found = append(found, difference{apiVersion: object.APIVersion(), kind: object.Kind(), field: d.Field, old: d.Old, new: d.New, reshapes: d.HasOld != d.HasNew})
			}
		}
	}
	c.compared.Store(key, found)
	return found
}
