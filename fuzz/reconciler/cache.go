package reconciler

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A cache reads as a manager's does, except that it is never behind: each object
// has its kind and version set, and a list can select by an index.
type cache struct {
	server  client.Client
	indexes map[index]client.IndexerFunc
}

type index struct {
	of    reflect.Type
	field string
}

func (c cache) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	// A decoder would merge into what the object holds.
	fresh := reflect.New(reflect.TypeOf(object).Elem())
	read := fresh.Interface().(client.Object)
	read.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	if err := c.server.Get(ctx, key, read, options...); err != nil {
		return err
	}
	reflect.ValueOf(object).Elem().Set(fresh.Elem())
	return c.setKind(object)
}

func (c cache) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	all := (&client.ListOptions{}).ApplyOptions(options)
	indexed := c.takeIndexed(list, all)
	if err := c.server.List(ctx, list, all); err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	for _, item := range items {
		if err := c.setKind(item); err != nil {
			return err
		}
	}
	return meta.SetList(list, slices.DeleteFunc(items, func(item runtime.Object) bool {
		return slices.ContainsFunc(indexed, func(wanted fields.Requirement) bool {
			return !slices.Contains(c.indexes[index{reflect.TypeOf(item).Elem(), wanted.Field}](item.(client.Object)), wanted.Value)
		})
	}))
}

// takeIndexed takes a field selector out of the options, if all its fields have an index.
func (c cache) takeIndexed(list client.ObjectList, options *client.ListOptions) fields.Requirements {
	items, err := meta.GetItemsPtr(list)
	if err != nil || options.FieldSelector == nil {
		return nil
	}
	wanted, of := options.FieldSelector.Requirements(), reflect.TypeOf(items).Elem().Elem()
	if slices.ContainsFunc(wanted, func(r fields.Requirement) bool { return c.indexes[index{of, r.Field}] == nil }) {
		return nil
	}
	options.FieldSelector = nil
	return wanted
}

func (c cache) setKind(object runtime.Object) error {
	kind, err := c.server.GroupVersionKindFor(object)
	object.GetObjectKind().SetGroupVersionKind(kind)
	return err
}
