package pipelines

// A History is what a pipeline may learn of the installs before a rendering.
type History struct {
	// Installs counts them.
	Installs int
	// Stored holds the objects that they have left on the server.
	Stored []map[string]any
	// Luck seeds random functions. Two renderings of one luck may draw the same values.
	Luck int
}

// A Fate is what an installer does with an object, in one install or upgrade. The
// zero Fate is that of kubectl apply: the object is sent, and never deleted.
type Fate struct {
	// Skipped objects are not sent.
	Skipped bool
	// Phase orders the objects, the lowest first.
	Phase int
	// Recreated objects are deleted before they are sent, and Transient ones afterwards.
	Recreated, Transient bool
	// Owned objects belong to the release. An upgrade refuses to take over one that did
	// not, and deletes one that it no longer renders, unless that is Kept.
	Owned, Kept bool
	// Labels and Annotations are added by the installer.
	Labels, Annotations map[string]string
}
