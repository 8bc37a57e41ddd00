// Package rank says how soon a fault will hurt a user. One ordered table of rules
// decides, and no severity is set anywhere else.
package rank

import (
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A Fault is all that the rules may know.
type Fault struct {
	Kind     properties.Kind
	Evidence evidence.Set
}

// A Rule gives a severity to the faults that no earlier rule has taken.
type Rule struct {
	Name string
	// Why is one sentence for the user.
	Why  string
	When func(Fault) bool
	// Then is [Dropped] for a fault that is no finding.
	Then properties.Severity
}

// Dropped stands for no severity at all. It ranks below low.
const Dropped properties.Severity = ""

// Rules returns the table.
func Rules() []Rule { return slices.Clone(rules) }

// Of returns the first rule that takes a fault. The last one takes all.
func Of(fault Fault) *Rule {
	return &rules[slices.IndexFunc(rules, func(rule Rule) bool { return rule.When(fault) })]
}

// Ceiling returns the most that any fault of a case could rank, given what is known of the case alone.
func Ceiling(ofCase evidence.Set) properties.Severity {
	return Of(Fault{Evidence: ofCase}).Then
}

// Saved returns the rule under which a replayed entry keeps its severity. A small
// case does not show all that the search knew when it ranked the finding.
func Saved(severity properties.Severity) *Rule {
	return &Rule{Name: "saved", Why: "The finding keeps the severity that it was saved with.", Then: severity}
}
