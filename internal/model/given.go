package model

// A Given is a scalar that the user gave, and that may be a secret.
type Given struct {
	// Input names the input that holds it, if one does.
	Input string
	Value any
	// Place tells the user where to find it: "prod.yaml:4", "--set token".
	Place string
}

// GivenIn returns the scalars of a document, which lies at a path among the inputs.
func GivenIn(at Path, document any, place func(Path) string) []Given {
	var all []Given
	Walk(document, func(below Path, value any) {
		if path := append(at[:len(at):len(at)], below...); IsScalar(value) && len(path) > 0 {
			all = append(all, Given{Input: path.String(), Value: value, Place: place(path)})
		}
	})
	return all
}
