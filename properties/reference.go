package properties

// A Reference says where a kind of object points at another. Its paths have dots
// between keys, and * for every item of a list.
type Reference struct {
	// From is the kind that holds the reference, and To the kind that it points at.
	// To a Pod means to any workload's pods.
	From string `json:"from"`
	To   string `json:"to"`
	// At leads to the mapping that the other paths start from.
	At string `json:"at,omitempty"`
	// Name leads to the target's name, or else Selector to its labels.
	Name     string `json:"name,omitempty"`
	Selector string `json:"selector,omitempty"`
	// Namespace leads to the target's namespace, where that can be another than the holder's.
	Namespace string `json:"namespace,omitempty"`
	// Port and Key lead to a port, and to a key of the data, that the target must have.
	Port string `json:"port,omitempty"`
	Key  string `json:"key,omitempty"`
}
