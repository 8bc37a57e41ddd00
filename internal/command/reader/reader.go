// Package reader holds the value that tells the command all about one pipeline.
// Package discover has the list of them.
package reader

import (
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A Reader finds and opens the targets of one pipeline. Only Name and Open are required.
type Reader struct {
	// Name is the pipeline's name in --pipeline and in reports.
	Name string
	// Open returns the pipeline of a target, and reads nothing yet.
	Open func(path string, s Settings) pipelines.Pipeline

	// Folder reports whether a folder with these files is a target.
	Folder func(dir string, files []string) bool
	// File reports whether a file that the user names is a target.
	File func(path string) bool
	// Reads reports whether a target reads a file of this name that lies below it.
	Reads func(name string) bool
	// Guest is true where a target shares its folder with those of other pipelines.
	Guest bool

	// Defines says where a target's CustomResourceDefinitions are.
	Defines Definitions
	// SelfContained reports whether a target reads nothing outside it, so that
	// --base may skip one that has not changed.
	SelfContained func(path string) bool
	// Sources lists the files and folders that a target reads, where it is not self-contained. It may be nil.
	Sources func(path string) []string
	// Deployable is true where a target may hold what Flux or Argo CD deploys, or be deployed by them.
	Deployable bool
	// TakesValues is true where --values and --set apply.
	TakesValues bool

	// Edits is the language in which fix edits the target's files.
	Edits Language
	// Dependencies is the folder of a target that holds third parties' files.
	Dependencies string
}

// Settings are what the command line says about every target.
type Settings struct {
	KubeVersion string
	APIVersions []string
	// ValuesFiles and Set are --values and --set.
	ValuesFiles, Set []string
	// Charts holds those that come from repositories. It may be nil.
	Charts *localchart.Store
	// Deployed is true for a target that Flux or Argo CD deploys.
	Deployed bool
	// AsGiven is true where nothing is searched.
	AsGiven bool
}

// Definitions says where to look for CustomResourceDefinitions.
type Definitions uint8

// The places.
const (
	// InOutput is among the objects that the defaults render.
	InOutput Definitions = iota
	// InFiles is in the target's YAML, as it is written.
	InFiles
	// Nowhere is for a target that is not worth a look.
	Nowhere
)

// A Language is one that fix can edit. The zero Language is none.
type Language uint8

// The languages.
const (
	// Sprig is a Go template with sprig's functions.
	Sprig Language = iota + 1
	// GoStrings is a Go template in a string of Go source.
	GoStrings
	// Variables is text with ${NAME} in it.
	Variables
)
