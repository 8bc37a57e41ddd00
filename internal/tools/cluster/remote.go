package cluster

import (
	"io/fs"
	"os"
	"regexp"
)

var remoteRef = regexp.MustCompile(`"\$ref"\s*:\s*"https?:`)

// FetchesSchema reports whether real helm would follow a schema in a chart's folder onto the network.
func FetchesSchema(chart string) (found bool) {
	folder := os.DirFS(chart)
	// What cannot be read, helm cannot read either.
	_ = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "values.schema.json" {
			schema, _ := fs.ReadFile(folder, path)
			found = found || remoteRef.Match(schema)
		}
		return nil
	})
	return found
}
