package helm

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

// chartFiles is Helm's .Files with a Get that makes no copy. A template may read megabytes of definitions for their names.
type chartFiles map[string][]byte

// helmFiles holds Helm's own type, which it does not export, and whose methods do the rest.
var helmFiles atomic.Value

// shareFiles puts chartFiles into a scope that Helm's engine has made, and into those of its subcharts.
func shareFiles(scope map[string]any) {
	files := reflect.ValueOf(scope["Files"])
	helmFiles.Store(files.Type())
	scope["Files"] = files.Convert(reflect.TypeFor[chartFiles]()).Interface()
	subcharts, _ := asMap(scope["Subcharts"])
	for _, sub := range subcharts {
		inner, _ := asMap(sub)
		shareFiles(inner)
	}
}

func (f chartFiles) helms() reflect.Value {
	return reflect.ValueOf(f).Convert(helmFiles.Load().(reflect.Type))
}

func (f chartFiles) Get(name string) string {
	return unsafe.String(unsafe.SliceData(f[name]), len(f[name]))
}

func (f chartFiles) GetBytes(name string) []byte {
	return f.helms().Interface().(interface{ GetBytes(string) []byte }).GetBytes(name)
}

func (f chartFiles) Lines(name string) []string {
	return f.helms().Interface().(interface{ Lines(string) []string }).Lines(name)
}

func (f chartFiles) AsConfig() string {
	return f.helms().Interface().(interface{ AsConfig() string }).AsConfig()
}

func (f chartFiles) AsSecrets() string {
	return f.helms().Interface().(interface{ AsSecrets() string }).AsSecrets()
}

func (f chartFiles) Glob(pattern string) chartFiles {
	matched := f.helms().MethodByName("Glob").Call([]reflect.Value{reflect.ValueOf(pattern)})[0]
	return matched.Convert(reflect.TypeFor[chartFiles]()).Interface().(chartFiles)
}
