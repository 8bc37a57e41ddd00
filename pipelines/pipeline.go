// Package pipelines turns inputs into Kubernetes objects, by the named stages
// render, yaml, unstructured and typed.
//
// To test your own code, start at [Template], [Func] or [Objects], and hand the result
// to the package fuzz. [Refuse] turns an input down on purpose. Every other renderer
// has a package below this one, so that only its users compile it.
//
// The rest is for writing a pipeline: implement [Pipeline], and read its output with [Decode].
package pipelines

import (
	"context"
	"iter"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/templates/godata"
)

// A Pipeline makes manifests from inputs. Its methods may be called from
// several goroutines at once.
type Pipeline interface {
	// Describe lists the inputs. An error means that the target cannot be read,
	// and names the file and the cause. Callers must not change the result.
	Describe() (*Description, error)

	// Render makes the manifests. If the inputs make the engine fail, the error
	// is an [*Error]. If they are turned down on purpose, it wraps [ErrRefused].
	// Any other error means that the harness broke.
	Render(ctx context.Context, req Request) (*Output, error)
}

// A Reproducer is a [Pipeline] whose users have a tool of their own for it.
type Reproducer interface {
	// Reproduce returns a shell pipeline that prints the request's manifests.
	Reproduce(req Request) string
}

// A Description is what a pipeline knows of itself before it renders.
type Description struct {
	// Kind names the pipeline in reports: "helm", "template", "kustomize". It changes no verdict.
	Kind string
	// Name tells the target from others. It is part of each finding's id, so it
	// must not change when the target's folder moves.
	Name string
	// Inputs are the things that a user can set.
	Inputs []Input
	// Branches are the bodies of if, else, with and range in the templates.
	Branches []Branch
	// Starts are inputs that the author or the user offers as starting points.
	Starts []Values
	// Deliveries names the ways in which a number can arrive, the usual one
	// first. It is empty where there is only one.
	Deliveries []string
	// Notes tell the user what this pipeline leaves unchecked, and why.
	Notes []string
	// Given holds the values that the user gave. They are kept out of all that is
	// printed or stored, unless Public, the target's own text, has them too.
	Given  []Given
	Public string
	// OwnText is the part of Public that no user has had a hand in. It may be empty.
	OwnText string
	// MayUse reports whether anything may use the value at a path. It says no only on
	// proof from the source. It may be nil.
	MayUse func(Path) bool
	// WaysTo yields the sets of conditions under which the value at a path is used. It may be
	// nil. Where the values are taken as given, Inputs and Branches may leave their Ways to it.
	WaysTo func(Path) iter.Seq[[]model.Condition]
	// Study is set for a deployed chart whose description does not yet say what
	// the templates do with the inputs. It returns one that does, and is slow.
	Study func() (*Description, error)
	// Unmatched returns the target's directives that apply to nothing. It may be nil.
	Unmatched func() ([]Unmatched, error)
	// Slips and Unchecked are set for what Flux or Argo CD deploys. Partial is true there
	// if some of the values are known only to the cluster.
	Slips     []model.Slip
	Unchecked []model.Unchecked
	Partial   bool
	// FromType is true where the generated objects are values of the author's Go
	// type. Only a server can hold those against their definition.
	FromType bool
	// Installer is the tool that takes the objects to a cluster.
	Installer Installer
	// Repeats is how often one input is rendered again, to see whether lists keep their
	// order. Zero is for a renderer that leaves no order to chance.
	Repeats int
	// Emits is true for a program that writes YAML with its own rules for quotes.
	Emits bool
	// Data is set by the pipelines of this module whose inputs are a Go value. Others leave it nil.
	Data *godata.Data
	// Controller is set by the pipeline of a reconciler.
	Controller model.Controller
}

// Unmatched is a patch, a variable or the like that the target has, and that applies to nothing.
type Unmatched struct {
	// What names it in a sentence, and in the finding's id.
	What string
	// Object is the kind that it aims at, if any.
	Object string
	Origin Origin
	// ByLabel is true if it names no object, and applies to whichever bears a label or an annotation.
	ByLabel bool
}

// A Request asks for one rendering. The zero Request renders the defaults.
type Request struct {
	// Values holds the inputs that differ from their defaults.
	Values Values
	// Via is one of [Description.Deliveries]. Empty means the first.
	Via string
	// Exact asks for the user's unmodified engine: no counters and no cache.
	Exact bool
	// Trace asks for [File.Locate] to be set.
	Trace bool
	// Loose lets a value past a schema or a Go type that would refuse it. It
	// serves to see where an input is printed, never to find a fault.
	Loose bool
	// Isolated keeps each template from seeing what another has changed in the inputs.
	// It is asked only of a pipeline whose output has [Output.Rewrites].
	Isolated bool
	// Reordered asks for a new rendering, and for another order of a map's keys where
	// the pipeline has fixed one that the user's engine leaves to chance.
	Reordered bool
	// Cluster is set if there is a server, and the pipeline has an ambient input.
	// Pipelines must not change it.
	Cluster *Cluster
	// History says what came before. Nil means nothing: this is the first install.
	History *History
}

// AsGiven is the [Request.Via] of a finding whose input keeps the value that the user gave. No request has it.
const AsGiven = "given"

// Output is one rendering. Callers must not change it.
type Output struct {
	// Files are in the same order for every request.
	Files []File
	// Covered holds the indexes into [Description.Branches] of the branches
	// that ran, in ascending order. An exact rendering may leave it empty.
	Covered []int
	// Namespace receives the objects that name none. Empty means "default".
	Namespace string
	// Rewrites is true if a template has changed the inputs for those that run after it.
	Rewrites bool
}

// A File is YAML or JSON text that holds any number of documents.
type File struct {
	// Name is the file that the text was made from, relative to the target and
	// with forward slashes. Several Files may share a name.
	Name string
	Text string
	// Meant is the text that the author meant, where the pipeline knows that it
	// differs from Text.
	Meant string
	// Dependency names the third party's package that the file belongs to.
	Dependency string
	// Generated marks objects that the pipeline made up, and that nobody wrote.
	// The server's refusal of a value in them is no finding.
	Generated bool
	// Locate returns the source of a line of Text, counted from 1: the action in
	// the file itself first, then those inside the helpers that it calls. It
	// follows the actions that printed part, or any if part is empty.
	// It may be nil.
	Locate func(line int, part string) []Origin
}
