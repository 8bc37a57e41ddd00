package check

import (
	"slices"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Kind documents one kind of finding.
type Kind struct {
	Name properties.Kind
	// Summary says in one line what goes wrong.
	Summary string
	// Doc gives an example, the usual mend, and what is no finding.
	Doc string
}

// Kinds returns the documented kinds of these names. A check may also bring a kind of its own.
func Kinds(names ...properties.Kind) []Kind {
	return slices.DeleteFunc(slices.Clone(shared), func(kind Kind) bool { return !slices.Contains(names, kind.Name) })
}

// shared holds the kinds that the judge's faults have, whichever check meets them.
var shared = []Kind{
	{properties.RenderError, "A legal value makes the engine fail.",
		`Typical causes are a number that is piped into a function which takes only text, a
percentage that is compared with a number, and .Release inside a range, where the dot is the item.
Convert with toString or int64, and reach the root with $.

A deliberate refusal (fail, required, a schema) is no finding.`},
	{properties.ParseError, "The output is not YAML.",
		`Typical causes are a value with YAML's punctuation that is pasted without quotes, text of
several lines of which only the first is indented, and a block whose indent differs from its
neighbours'. Pipe a scalar through quote, and a block through nindent.`},
	{properties.TypeChanged, "The value arrives with another type, or as null.",
		`Without quotes, YAML reads 111 and 1.10 as numbers, no as a boolean, and null as nothing at
all. Each is a legal namespace or tag. Pipe the value through quote. The reverse happens too: a
boolean or a number in quotes is text.

It is no finding if the server stores the same object either way, as it does for a quantity.`},
	{properties.ValueChanged, "The value keeps its type, and arrives as another value.",
		`YAML cuts text without quotes at " #". Helm reads each number in a values file as a float, and
Go prints a million as 1e+06 and a float given to %s as %!s(float64=5). html/template escapes + and
quotes. Use quote for text, and int64 for whole numbers.

Deliberate truncation, hashing, encoding and replacement are no findings.`},
	{properties.ValueDropped, "A deliberate false, 0 or null is swallowed, and something else takes effect.",
		`default, if and with take false and 0 for "not set". Test with hasKey or kindIs "invalid"
instead. In a custom resource, the definition's default replaces a null unless the field is nullable.

A flag that is left out when its switch is false is no finding.`},
	{properties.ValueIgnored, "A value that is offered or given has no effect, or misses a place that its like reach.",
		`The template reads another spelling, or another component's key, or nothing at all. A block is
nested in the test of an unrelated value. One pod lacks the pull secrets that the others have. A
kustomize patch aims at no object. With --as-given: your key is misspelt, misplaced, or waits for a switch.

A value that only NOTES.txt, a hook, a test, tpl or an anchor uses is no finding.`},
	{properties.StructureChanged, "The value adds or removes keys, items or documents.",
		`Without quotes, text that holds ": " is a mapping, and text that starts with [ is a list. A
second line of text can start a key of its own. Quote the whole scalar, with the text around the value.

merge and set change their first argument, so what one component merges into a shared map turns
up in those that are rendered later. Give them a deepCopy.`},
	{properties.DuplicateKey, "A mapping holds a key twice.",
		`Helm and kubectl keep the last one in silence. Strict readers, such as kustomize and Flux,
refuse the document. Most often a helper and its caller both print the same labels.`},
	{properties.FieldPruned, "The server or the typed decoder drops or refuses a field as unknown.",
		`A block with too small an indent lands on its parent. In a definition, an object with no
properties takes no fields, unless it sets x-kubernetes-preserve-unknown-fields. Strict validation
and server-side apply refuse the object, and a plain create drops the field with a warning.`},
	{properties.ServerRejected, "The input is legal, and the server or the installer refuses what is built from it.",
		`A release name may hold a dot and have 53 characters, but a Service name may hold none and a
label value has at most 63. An image tag may carry a digest, and a label may not. Replace and
truncate where the value goes into the narrower field.

Others are an apiVersion that was removed, a misspelt kind, a node port that is out of range or taken,
and what server-side apply refuses, such as a doubled variable. Helm itself refuses some objects, and
leaves out one whose hook is misspelt. What the server takes with a warning is low.`},
	{properties.NameCollision, "Two objects share kind, namespace and name.",
		`The second overwrites the first, or fails to install. Most often a name is cut to 63
characters after the suffix that tells it from the others was added. Cut first, then add the suffix.`},
	{properties.DanglingReference, "A reference misses an object, a port or a key that the target itself makes.",
		`A name, a label or a port is spelled in two ways, or follows an input at only one end, or a
switch removes an object that is still referred to. Build both ends from the same helper.

A reference to something that the user supplies, such as an existing Secret, is no finding. Nor is
one to Kubernetes' own roles, or to what a hook or a Certificate makes.`},
	{properties.SelectorOverlap, "A selector catches the pods of another workload, or of another release.",
		`A Service then sends traffic to pods that do not serve it, and a disruption budget counts the
wrong pods. Most often the selector has only the labels that all pods of the release share, or lacks
the release's name. Add a label for the component.

A headless Service, and one that gathers several workloads of one image, rank low.`},
	{properties.WrongNamespace, "An object stays behind when the others move, or leaves a namespace where it must be.",
		`An object that names no namespace follows the release, and not an override. Give every object
the same namespace expression. Where an object must be in one namespace, say so with expect.`},
	{properties.NameDrift, "A name that is declared fixed changes.",
		`Some programs look an object up by a constant name. Say so with expect, and the name is checked
for every input.`},
	{properties.DecoderMismatch, "Two decoders or converters read the same bytes differently, or one fails.",
		`Converting an unstructured object must give what decoding its bytes gives, and converting back
must lose nothing. The default converter wraps a number that is too large for its field.`},
}
