package check

import (
	"reflect"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Notes holds what a check has learnt of the scenes that it inspected, so that its cases need not render them again.
// A scene is known by the very map of its values.
type Notes[T any] struct{ byScene sync.Map }

// Put notes something of a scene.
func (n *Notes[T]) Put(scene Scene, note T) {
	n.byScene.Store(reflect.ValueOf(scene.Request.Values).UnsafePointer(), note)
}

// Get returns the note on one of [Pass.Scenes].
func (n *Notes[T]) Get(values pipelines.Values) (note T, ok bool) {
	kept, _ := n.byScene.Load(reflect.ValueOf(values).UnsafePointer())
	note, ok = kept.(T)
	return note, ok
}
