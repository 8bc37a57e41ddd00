// Package export writes the shipped corpus and stored findings in the formats of
// other tools, and promotes findings into the shipped corpus.
package export

import (
	"bytes"
	_ "embed"
	"encoding/json"

	"github.com/manifestfuzz/manifestfuzz/corpus"
)

// Schema is the JSON Schema of what [JSON] returns.
//
//go:embed corpus.schema.json
var Schema []byte

// JSON returns the shipped values and cases, and the given entries, as one document.
func JSON(entries []corpus.Entry) ([]byte, error) {
	return indented(struct {
		corpus.Catalog
		Cases   []corpus.Case  `json:"cases"`
		Entries []corpus.Entry `json:"entries"`
	}{corpus.Shipped(), corpus.Cases(), append([]corpus.Entry{}, entries...)})
}

func indented(document any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return data.Bytes(), err
}
