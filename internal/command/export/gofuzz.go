package export

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// GoFuzz returns the files of testdata/fuzz/<Target>, for a target that takes an
// input's name and its value as text, as those of package fuzz do.
func GoFuzz(entries []corpus.Entry) Bundle {
	bundle := newBundle()
	for _, e := range entries {
		if e.Input == "" || !isScalar(e.Value) {
			bundle.skip(e, errors.New("a fuzz target takes one input with a scalar value"))
			continue
		}
		data := fmt.Appendf(nil, "go test fuzz v1\nstring(%q)\nstring(%q)\n", e.Input, corpus.Text(e.Value))
		// Go names its own files so, which keeps a failure that it has saved from being there twice.
		bundle.Files[fmt.Sprintf("%x", sha256.Sum256(data))[:16]] = data
	}
	return bundle
}

func isScalar(value any) bool {
	return model.TypeOf(value)&(model.String|model.Integer|model.Float|model.Boolean) != 0
}
