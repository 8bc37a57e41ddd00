package pipelines

// An Object is one decoded manifest. Objects are shared: never change one.
type Object struct {
	// Content holds what Kubernetes' decoder reads. Whole numbers are int64.
	Content map[string]any
	// File is the [File.Name] that the object came from.
	File string
	// Document is the text that holds it.
	Document *Document
	// Item is its place in the document: empty, or an item of a List.
	Item Path
}

// APIVersion returns the object's apiVersion, or "" if that is not a string.
func (o Object) APIVersion() string { return o.text("apiVersion") }

// Kind returns the object's kind, or "" if that is not a string.
func (o Object) Kind() string { return o.text("kind") }

// Name returns the object's name, or "" if that is not a string.
func (o Object) Name() string { return o.text("metadata", "name") }

// Namespace returns the namespace that the object names, or "" if that is not a string.
func (o Object) Namespace() string { return o.text("metadata", "namespace") }

func (o Object) text(keys ...string) string {
	var node any = o.Content
	for _, key := range keys {
		parent, _ := node.(map[string]any)
		node = parent[key]
	}
	text, _ := node.(string)
	return text
}
