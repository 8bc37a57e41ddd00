package properties

import (
	"context"
	"slices"
)

// A Server is an API server, as the judge sees it. Its methods may be called
// from several goroutines at once. An error from any of them means that the
// harness broke; a refusal is a [Verdict].
type Server interface {
	// Version returns the Kubernetes version, such as "1.34.3".
	Version() string

	// Define returns a view of the server that also serves the given
	// CustomResourceDefinitions, and no others but those of the receiver. A
	// later definition replaces an earlier one of the same name, and one that
	// the server refuses serves nothing. Call release when done with the view.
	Define(ctx context.Context, definitions []map[string]any) (view Server, release func(), err error)

	// Submit sends an object, and leaves nothing stored. An object of a
	// namespaced kind that names no namespace goes to "default". Submit does not
	// change the object.
	Submit(ctx context.Context, object map[string]any, mode Mode) (Verdict, error)

	// Sandbox returns an empty sandbox that serves the same kinds. Close it when done.
	Sandbox(ctx context.Context) (Sandbox, error)

	// APIVersions returns what the server's discovery lists before anything is
	// installed, in order: each "policy/v1", and each "policy/v1/PodDisruptionBudget".
	APIVersions(ctx context.Context) ([]string, error)
}

// A Sandbox is a cluster of its own, in which objects are really stored. Other
// sandboxes and dry runs see nothing of it, not even its node ports. An object is
// known by its group, kind, namespace and name. Use a Sandbox from one goroutine
// at a time, and do not change the objects that go in or come out.
type Sandbox interface {
	// Store creates an object, or changes the one that is held: [Apply] applies
	// over it, and the other modes replace it. Unlike a dry run, it meets the limits
	// of storage, and the ports and addresses of the other objects. A refusal changes nothing.
	Store(ctx context.Context, object map[string]any, mode Mode) (Verdict, error)
	// Load returns the object as it is stored, or nil. Like [Verdict.Stored], it
	// lacks what differs from one request to the next.
	Load(ctx context.Context, object map[string]any) (map[string]any, error)
	// Delete removes the object, if it is held.
	Delete(ctx context.Context, object map[string]any) error
	// Close removes all that is held.
	Close(ctx context.Context) error
}

// A Mode is a way to send an object.
type Mode uint8

// The modes.
const (
	// Strict creates the object, and refuses unknown fields.
	Strict Mode = iota
	// Warn creates the object, and drops unknown fields with a warning.
	Warn
	// Apply uses server-side apply.
	Apply
)

// A Verdict is the server's answer to one object.
type Verdict struct {
	// Unserved is true if the server does not know the kind. It has then
	// judged the metadata, and Stored holds only that. Complaints of the spec go by what is known without a definition.
	Unserved bool
	// Stored is the object as the server keeps it, or nil if it was refused. It
	// lacks what differs from one request to the next: uid, timestamps,
	// managed fields, generated names and allocated addresses and ports.
	Stored map[string]any
	// Complaints say why the object was refused.
	Complaints []Complaint
	// Warnings are those that the server sent.
	Warnings []string
}

// Accepted reports whether the server took the object.
func (v Verdict) Accepted() bool { return len(v.Complaints) == 0 }

// Has reports whether the server gave a reason.
func (v Verdict) Has(reason Reason) bool {
	return slices.ContainsFunc(v.Complaints, func(c Complaint) bool { return c.Reason == reason })
}

// A Complaint is one reason for a refusal.
type Complaint struct {
	Reason Reason
	// Field is the path as the server gives it. It may lack list indexes and
	// map keys, or be empty.
	Field   string
	Message string
}

// A Reason is a class of [Complaint].
type Reason string

// The reasons.
const (
	// ReasonWrongType is a value that cannot be decoded into its field.
	ReasonWrongType Reason = "wrong-type"
	// ReasonUnknownField is a field that the schema lacks.
	ReasonUnknownField Reason = "unknown-field"
	// ReasonMissing is a required field that is absent or empty.
	ReasonMissing Reason = "missing"
	// ReasonDuplicate is a name that a list holds twice.
	ReasonDuplicate Reason = "duplicate"
	// ReasonInvalid is a value that validation refuses.
	ReasonInvalid Reason = "invalid"
	// ReasonUnknownAPI is a version or a kind that was removed or is misspelt, in
	// a group that no definition can add to.
	ReasonUnknownAPI Reason = "unknown-api"
	// ReasonOptionalAPI is a built-in kind that this server lacks, and that has no
	// other version to take its place: only older, newer or opted-in clusters have it.
	ReasonOptionalAPI Reason = "optional-api"
	// ReasonCluster depends on what a cluster holds or how it is set up, such as
	// a missing PriorityClass or the range of service addresses. It is no finding.
	ReasonCluster Reason = "cluster"
)
