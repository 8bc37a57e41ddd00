package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// maxReadings bounds the operands that are tried for one edit.
const maxReadings = 3

// conversions lists the ways to print a whole number in digits, although Helm holds it as a float.
func conversions(s spot, sub subject) []change {
	if s.dialect != sprig {
		return nil
	}
	var changes []change
	var tried []span
	for _, r := range s.readings(sub) {
		c := s.carrier(r.pipe, r.span)
		if slices.Contains([]string{"toJson", "int64"}, c.next) && r.likeness > 0 {
			// The edit for another input has converted this one too.
			return changes
		}
		// A variable that holds the number itself may be counted with, so it stays one.
		if r.assigned && c.whole || slices.Contains(tried, c.span) || len(tried) == maxReadings {
			continue
		}
		tried = append(tried, c.span)
		value := c.of(s.text)
		verbs := r.pipe.upTo(len(r.pipe) - 1).of(s.text)
		if r.likeness > 0 && sub.isWhole() && !strings.Contains(verbs, "%s") || strings.Contains(verbs, "%d") {
			changes = append(changes, c.replaced(value+" | int64"))
		}
		// int64 would turn the tag 1.25 into 1, and the size 1Gi into 0.
		if sub.domain.Name() != "" && !sub.domain.Legal(`a"b`) {
			changes = append(changes, c.replaced(value+` | toJson | trimAll "\""`))
		}
		for _, otherwise := range []string{"%[1]s", "(toString %[1]s)"} {
			changes = append(changes, c.replaced(fmt.Sprintf(`ternary (toJson %[1]s) `+otherwise+` (kindIs "float64" %[1]s)`, argument(value))))
		}
	}
	return changes
}

// hintsAtUnits matches a name or a description of something that may be written as 20Gi or 0.5.
var hintsAtUnits = regexp.MustCompile(`(?i)\d(\.\d|[a-z%])|size|byte|mem|stor|disk|cpu|quota|capacity|rate|unit`)

// isWhole reports whether nothing suggests that the input can be anything but a whole number.
func (sub subject) isWhole() bool {
	if sub.Types != 0 {
		return sub.Types == pipelines.Integer
	}
	other := func(value any) bool { return model.TypeOf(value) != pipelines.Integer }
	return sub.domain.Name() == properties.Sizes.Name() && !other(sub.Default) && !slices.ContainsFunc(sub.Examples, other) &&
		!hintsAtUnits.MatchString(sub.Name+" "+sub.Doc)
}

// passings lists the ways to keep default from taking false or 0 for "not set".
func passings(s spot, sub subject) []change {
	if s.dialect != sprig {
		return nil
	}
	var changes []change
	for _, r := range s.readings(sub) {
		whole, value, fallback, ok := s.defaulting(r)
		if !ok || slices.ContainsFunc(changes, func(c change) bool { return c.span == whole }) {
			continue
		}
		// The short form would let "" through too, which only matters where that means "not set".
		if model.TypeOf(sub.Default) == model.TypeOf(sub.witness) {
			changes = append(changes, change{whole, fmt.Sprintf(`ternary %s %[2]s (kindIs "invalid" %[2]s)`, fallback, value)})
		}
		changes = append(changes, change{whole, fmt.Sprintf(`ternary %v (%s) (eq (toString %s) "%[1]v")`, sub.witness, whole.of(s.text), value)})
	}
	return changes
}

// defaulting finds the innermost call of default that a reading's value goes into.
func (s spot) defaulting(r reading) (whole span, value, fallback string, ok bool) {
	r.pipe.walk(func(p pipe) {
		for i, c := range p {
			var given span
			switch {
			case c[0].of(s.text) != "default":
			case i == 0 && len(c) == 3:
				given = c[2].span
			case i > 0 && len(c) == 2:
				given = p.upTo(i - 1)
			}
			if given.holds(r.start) {
				whole, value, fallback, ok = p.upTo(i), argument(given.of(s.text)), c[1].of(s.text), true
				return
			}
		}
	})
	return whole, value, fallback, ok
}
