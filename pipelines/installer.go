package pipelines

// An Installer is the tool that takes a pipeline's objects to a cluster. The zero
// Installer stands for one that is not known, and creates each object.
type Installer struct {
	// Name is set where every document is sure to go to a cluster, in one install: "Helm".
	Name string
	// Applies is true for a tool that uses server-side apply.
	Applies bool
	// Leeway says what may yet happen to the objects on their way.
	Leeway Leeway
	// Review returns what the tool itself refuses or leaves out, whatever the
	// server would say. A document that holds no object is among the objects,
	// with no Content. It may be nil.
	Review func([]Object) []Objection
	// Postpones reports whether the first install does without an object. It may be nil.
	Postpones func(Object) bool
	// Record returns the object in which the tool keeps its own account of an
	// install, and the file to name if that is refused. One without Content needs no
	// test. It may be nil.
	Record func(Request, *Output) (Object, error)
	// Fate says what becomes of an object of a request. It may be nil.
	Fate func(Request, Object) Fate
	// Versions names the ambient inputs that each release of the target changes.
	Versions []string
	// Command returns a shell command that really installs a request, or upgrades to one with a History.
	// If it is nil, the command is that of [Reproducer], piped into kubectl.
	Command func(Request) string
}

// Leeway is a set of reasons why objects may not be meant as they stand. A refusal that one explains ranks low.
type Leeway uint8

// The reasons.
const (
	// Placeholders are filled in by some tool before the install.
	Placeholders Leeway = 1 << iota
	// Completed objects get more fields from a program.
	Completed
	// Samples may be alternatives, patches, or another tool's files.
	Samples
	// ForOlderClusters may use an API that the server no longer has.
	ForOlderClusters
)

// An Objection is an installer's own reason not to install an object.
type Objection struct {
	// Object is an index into the reviewed objects.
	Object  int
	Field   Path
	Message string
	// Silent is true where the install succeeds without the object.
	Silent bool
	// Tolerated is true where authors count on that.
	Tolerated bool
}

// A Cluster is what a pipeline may learn of the server before it renders.
type Cluster struct {
	// Version is the Kubernetes version, such as "1.34.3".
	Version string
	// APIVersions lists each "policy/v1", and each "policy/v1/PodDisruptionBudget".
	APIVersions []string
}
