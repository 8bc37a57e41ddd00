package userfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadText(t *testing.T) {
	for name, data := range map[string]string{
		"plain":     "a: é",
		"UTF-8 BOM": "\xef\xbb\xbfa: é",
		"UTF-16LE":  "\xff\xfea\x00:\x00 \x00\xe9\x00",
		"UTF-16BE":  "\xfe\xff\x00a\x00:\x00 \x00\xe9",
	} {
		path := filepath.Join(t.TempDir(), "mes valeurs é.yaml")
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadText(path); got != "a: é" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		if got, err := Read(path); string(got) != data || err != nil {
			t.Errorf("%s: raw bytes are %q, %v", name, got, err)
		}
	}
}

func TestReadNamesFileAndCause(t *testing.T) {
	dir := t.TempDir()
	large := filepath.Join(dir, "large.yaml")
	if err := os.WriteFile(large, make([]byte, MaxInput+1), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]string{
		large:                         "larger than the limit",
		dir:                           "not a regular file",
		filepath.Join(dir, "missing"): "missing",
	} {
		_, err := Read(path)
		if err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), cause) {
			t.Errorf("Read(%s) = %v, want %q", path, err, cause)
		}
	}
}
