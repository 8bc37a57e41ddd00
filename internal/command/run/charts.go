package run

import (
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
)

// CacheDir returns the folder of what fetch has got, or "" if there is none.
func CacheDir() string {
	if dir := os.Getenv("MANIFESTFUZZ_CACHE"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	return lo.Ternary(err == nil, filepath.Join(dir, "manifestfuzz"), "")
}

// store returns the charts of --charts and of the cache.
func (o *Options) store() *localchart.Store {
	if o.charts == nil {
		return localchart.NewStore(o.Charts, CacheDir())
	}
	return o.charts
}
