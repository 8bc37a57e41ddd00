package schemas

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
)

const shelf = `{"type": "object", "additionalProperties": false, "properties": {"spec": {"type": "object", "additionalProperties": false, "properties": {
	"width": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
	"notes": {"type": "object"},
	"boards": {"type": ["array", "null"], "items": {"type": "object", "properties": {"timber": {"type": "string"}}}}}}}}`

func TestEachLayoutIsFound(t *testing.T) {
	for _, name := range []string{"wood.example.org/shelf_v1.json", "shelf_v1.json", "shelf-wood-v1.json"} {
		dir := t.TempDir()
		lo.Must0(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		lo.Must0(os.WriteFile(filepath.Join(dir, name), []byte(shelf), 0o666))
		var c Catalogue
		found, err := c.Definition([]string{dir}, "wood.example.org/v1", "Shelf")
		other, _ := c.Definition([]string{dir}, "wood.example.org/v2", "Shelf")
		if !Holds(dir) || err != nil || found == nil || other != nil {
			t.Errorf("%s: got %v, %v and %v", name, found, err, other)
		}
	}
}

func TestNamesStayInTheirFolder(t *testing.T) {
	for _, kind := range [][2]string{{"../v1", "Shelf"}, {"a.org/v1", "../../Shelf"}, {"apps/v1", "Deployment"}, {"a.org/v1", "A?b"}} {
		if name := Name(kind[0], kind[1]); name != "" {
			t.Errorf("%v is named %s", kind, name)
		}
	}
}

func TestOnlyASlipIsHeldAgainstASchema(t *testing.T) {
	dir := t.TempDir()
	lo.Must0(os.WriteFile(filepath.Join(dir, "shelf_v1.json"), []byte(shelf), 0o666))
	definition := lo.Must(new(Catalogue).Definition([]string{dir}, "wood.example.org/v1", "Shelf"))
	rest, newer := WithoutNewer(map[string]any{"extra": 1, "spec": map[string]any{
		"widht": 1, "timber": "oak", "lighting": true, "notes": map[string]any{"any": 1}, "boards": []any{map[string]any{"width": 1, "varnish": true}},
	}}, definition)
	if got, want := fmt.Sprint(newer, rest), "[spec.boards[0].varnish spec.lighting] map[extra:1 spec:map[boards:[map[width:1]] notes:map[any:1] timber:oak widht:1]]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
