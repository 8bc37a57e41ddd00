// Package run does the work of the command: it finds the targets, starts the
// server, searches, and decides what counts.
package run

import (
	"io"
	"time"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/files/localchart"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// DefaultCorpus is where findings go, under the working directory.
const DefaultCorpus = "testdata/manifestfuzz"

// Options are the command's flags.
type Options struct {
	// Targets are paths. One that ends in /... stands for every target below it.
	Targets []string
	// Pipeline overrides what a path holds. Under /... it picks the targets of that pipeline.
	Pipeline string
	// ValuesFiles and Set change a chart's defaults.
	ValuesFiles, Set []string
	// APIVersions are added to those that a chart learns from the server.
	APIVersions []string
	// Exec is a command that renders the one target, and Inputs are its NAME=DEFAULT.
	Exec   string
	Inputs []string
	// RefusalStatus is the exit status with which Exec turns inputs down on purpose.
	RefusalStatus int
	// UpgradeFrom is the version of a target that users have now, or a checkout of all targets.
	UpgradeFrom string
	// CRDs are files, folders or charts.
	CRDs []string
	// Charts are folders of the charts that releases and dependencies name.
	Charts []string
	// Stdin returns standard input, for the target -.
	Stdin func() (string, error)

	// Offline runs without a server.
	Offline bool
	// KubeVersions are run in turn. None means the default one.
	KubeVersions []string
	NoDownload   bool

	// Checks are those to run. Nil means all.
	Checks []*check.Check

	Seed          int64
	AsGiven       bool
	Exhaustive    bool
	Shard, Shards int
	Jobs          int
	// Duration, shared by all targets, turns the bounded check into fuzzing.
	Duration time.Duration

	Corpus string
	// SaveLow asks for every low finding, and puts them in the corpus too.
	SaveLow bool
	// ProveEdits gives each finding the edits that are proved to mend it.
	ProveEdits bool
	// FailOn is the least severity that fails the run. Empty means never.
	FailOn             properties.Severity
	FailOnDependencies bool
	// Base is another checkout, and Baseline is a file, whose findings are known.
	Base, Baseline string
	WriteBaseline  bool

	// Progress receives progress, as a bar if Terminal is true.
	Progress io.Writer
	Terminal bool

	// charts and chains, by argument, are set once the repositories have been followed.
	charts *localchart.Store
	chains map[string]*chain
}
