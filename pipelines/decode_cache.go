package pipelines

import (
	"runtime"
	"sync"
	"weak"

	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/blocks"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// documentBudget counts text. A document with its positions takes about ten times more.
const documentBudget = 2 << 20

// CachedDecoder returns a function that gives what [DecodeDocument] gives, and is
// many times faster on documents that resemble earlier ones. It keeps the texts that it is given,
// and is safe for concurrent use.
func CachedDecoder() func(text string) *Document {
	documents := memo.New[string, *Document](documentBudget)
	byBlocks := blocks.New(decodeBlock)
	return func(text string) *Document {
		document, ok := documents.Get(text)
		if ok {
			return document
		}
		if document = alive(text); document != nil {
			return document
		}
		if content, ok := byBlocks.Mapping(text); ok {
			document = newDocument(text)
			document.Err = document.collect(nil, content)
		} else {
			document = DecodeDocument(text)
		}
		documents.Put(text, document, len(text))
		return document
	}
}

func decodeBlock(text string) (any, error) {
	content, err := decodeWith(yaml.YAMLToJSONStrict, text)
	if len(text) >= largeDocument {
		content = model.Compact(content)
	}
	return content, err
}

// largeDocument is the size from which a document is shared for as long as anybody
// holds it. Such are definitions, which each step on a chart's way would decode again.
const largeDocument = 16 << 10

var largeDocuments sync.Map // text to weak.Pointer[Document]

// alive returns the large document of a text that somebody still holds, or nil.
func alive(text string) *Document {
	if len(text) < largeDocument {
		return nil
	}
	held, _ := largeDocuments.Load(text)
	pointer, _ := held.(weak.Pointer[Document])
	return pointer.Value()
}

func keepWhileAlive(document *Document) {
	if len(document.Text) >= largeDocument {
		pointer := weak.Make(document)
		largeDocuments.Store(document.Text, pointer)
		runtime.AddCleanup(document, func(text string) { largeDocuments.CompareAndDelete(text, pointer) }, document.Text)
	}
}
