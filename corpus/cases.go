package corpus

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
)

// The prefix all: keeps files such as _helpers.tpl.
//
//go:embed all:cases
var caseFiles embed.FS

// A Case is a small pipeline with a fault that was reported in public, and its mended twin.
type Case struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Source is the address of the report.
	Source string `json:"source"`
	// Pipeline is "helm", "kustomize", "template", "envsubst" or "crd".
	Pipeline string `json:"pipeline"`
	Kind     string `json:"kind"`
	// Input is empty where the defaults fail. Otherwise Witness is its failing value.
	Input   string `json:"input,omitempty"`
	Witness any    `json:"witness,omitempty"`
	// Object, a kind, and Field say where the fault shows, and Observed how.
	Object   string `json:"object"`
	Field    string `json:"field"`
	Observed string `json:"observed"`
	// Broken and Mended hold the pipelines' files. [os.CopyFS] puts them on disk.
	Broken fs.FS `json:"-"`
	Mended fs.FS `json:"-"`
}

// Cases returns the shipped cases, sorted by name.
func Cases() []Case {
	folders, err := caseFiles.ReadDir("cases")
	cases := make([]Case, len(folders))
	for i, folder := range folders {
		err = errors.Join(err, cases[i].read(path.Join("cases", folder.Name())))
	}
	if err != nil {
		panic("corpus: an embedded case is damaged: " + err.Error())
	}
	return cases
}

func (c *Case) read(dir string) error {
	data, err := caseFiles.ReadFile(path.Join(dir, "case.json"))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(c); err != nil {
		return err
	}
	c.Name, c.Witness = path.Base(dir), withNumbers(c.Witness)
	if c.Broken, err = fs.Sub(caseFiles, path.Join(dir, "broken")); err != nil {
		return err
	}
	c.Mended, err = fs.Sub(caseFiles, path.Join(dir, "fixed"))
	return err
}
