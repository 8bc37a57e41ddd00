package model

// A Given is a scalar that the user gave, and that may be a secret.
type Given struct {
	// Input names the input that holds it, if one does.
	Input string
	Value any
	// Place tells the user where to find it: "prod.yaml:4", "--set token".
	Place string
	// Origin is its line. A flag stands in File, with no line.
	Origin Origin
	// Spelling is how a file has it, where that has no quotes.
	Spelling string
	// Via is the way in which it is delivered, if that is not the usual one.
	Via string
	// OverriddenBy is the place of a later value that replaces it.
	OverriddenBy string
	// Holder is the input that undoes it when that is set to Preset: itself, or a list or map around it.
	Holder string
	Preset any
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
