package pipelines

import (
	"sigs.k8s.io/yaml"

	"github.com/manifestfuzz/manifestfuzz/internal/files/blocks"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
)

// documentBudget counts text. A document with its positions takes about ten times more.
const documentBudget = 4 << 20

// CachedDecoder returns a function that gives what [DecodeDocument] gives, and is
// many times faster on documents that resemble earlier ones. It is safe for concurrent use.
func CachedDecoder() func(text string) *Document {
	documents := memo.New[string, *Document](documentBudget)
	byBlocks := blocks.New(func(text string) (any, error) { return decodeWith(yaml.YAMLToJSONStrict, text) })
	return func(text string) *Document {
		document, ok := documents.Get(text)
		if ok {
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
