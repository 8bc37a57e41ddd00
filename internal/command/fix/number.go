package fix

import (
	"fmt"
	"slices"
	"strings"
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
		// int64 turns a word or a null into 0, so it passes the proof only where the chart lets in neither.
		if r.likeness > 0 && !strings.Contains(verbs, "%s") || strings.Contains(verbs, "%d") {
			changes = append(changes, c.replaced(value+" | int64"))
		}
		// A condition that names its operand three times is worth it only for a plain field that is meant for numbers.
		if argument(value) == value && !sub.usuallyText {
			for _, otherwise := range []string{"%[1]s", "(toString %[1]s)"} {
				changes = append(changes, c.replaced(fmt.Sprintf(`ternary (toJson %[1]s) `+otherwise+` (kindIs "float64" %[1]s)`, value)))
			}
		}
	}
	return changes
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
		// The short form lets "" through too, so it passes the proof only where a schema refuses that.
		changes = append(changes, change{whole, fmt.Sprintf(`ternary %s %[2]s (kindIs "invalid" %[2]s)`, fallback, value)})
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
