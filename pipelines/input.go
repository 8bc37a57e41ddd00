package pipelines

import "github.com/manifestfuzz/manifestfuzz/internal/model"

type (
	// An Input is one thing that a user can set. Only Name is required. The
	// page on writing a pipeline lists the other fields that are yours to use.
	Input = model.Input
	// A Given is a scalar that the user gave, and that may be a secret.
	Given = model.Given
	// A Type is a set of JSON types.
	Type = model.Type
	// A Branch is the body of an if, else, with or range.
	Branch = model.Branch
	// An Origin is a place in a pipeline's source.
	Origin = model.Origin
	// A Path leads to an input, or to a field of an object. Its text form is
	// hosts[0].name, with awkward keys in quotes: labels["example.com/team"].
	Path = model.Path
	// A Step is a map key, a list index, or the wildcard [*].
	Step = model.Step
)

// The JSON types. A schema's "number" is Integer|Float.
const (
	String  = model.String
	Integer = model.Integer
	Float   = model.Float
	Boolean = model.Boolean
	List    = model.List
	Map     = model.Map
)

// ParsePath reads the text form of a path.
func ParsePath(text string) (Path, error) { return model.ParsePath(text) }
