package content

import (
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/inputs/choose"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

// scalars makes values for an input that is no collection.
func (s subject) scalars(at *site) []draft {
	var drafts []draft
	for _, value := range s.Enum {
		if model.IsTruthy(value) {
			drafts = append(drafts, draft{value: value, trust: evident, source: "schema"})
		}
	}
	switch {
	case len(drafts) > 0:
		return drafts
	case model.IsTruthy(s.current):
		return []draft{{value: s.current, trust: evident, source: "default"}}
	case s.declared() == model.Boolean:
		return []draft{{value: true, trust: evident, source: "type"}}
	}
	for _, value := range s.Compared {
		if text, _ := value.(string); text != "" && text != "-" && text != "<nil>" && s.Types.Allows(value) {
			drafts = append(drafts, draft{value: value, trust: plausible, source: "compared constant"})
		}
	}
	if len(drafts) > 0 && !s.has(model.Printed) {
		return drafts
	}
	if len(drafts) > 1 || s.endsIn("type", "kind", "mode") {
		return append(drafts, s.scalar(at)...)
	}
	return append(s.scalar(at), drafts...)
}

func (s subject) scalar(at *site) []draft {
	declared := s.declared()
	if s.Uses&^model.Tested == 0 && declared == 0 && s.allows(model.Boolean) && !s.isItem() {
		if sh, _ := s.namedShape(); (sh == nil || sh.Type == "bool") && s.isSwitch(at) {
			return []draft{{value: true, trust: s.trustInSwitch(), source: "switch"}}
		}
	}
	sh, trusted := s.namedShape()
	var landed landing
	if trusted < evident || sh.kind()&model.Collections != 0 {
		landed = at.land(model.String)
		sh, trusted = s.shapeFor(landed)
	}
	if sh != nil && sh.kind()&model.Collections != 0 {
		if s.has(model.Indented) && s.allows(model.String) && (!landed.inText || landed.ranOn) && landed.field != "string" {
			return s.yamlText(sh, trusted)
		}
		if declared == 0 && !s.has(model.Printed) && s.allows(sh.kind()) {
			return []draft{{value: sh.first(s), trust: min(trusted, plausible), source: "well-known field"}}
		}
		sh = nil
	}
	if sh == shapes().byType["string"] {
		sh = nil
	}
	limit := s.trustInScalar()
	if sh != nil && s.allows(sh.kind()) && (declared&^model.String == 0 || declared == sh.kind()) {
		// Only the field that it lands in makes a number of what the author writes as text. Names do not.
		if declared != sh.kind() && (trusted < plain || declared == model.String && (trusted < evident || at != nil && !at.land(model.String).whole)) {
			limit = min(limit, plausible)
		}
		return []draft{{value: sh.first(s), trust: limit, source: "well-known field"}}
	}
	if declared == 0 && !landed.inText && landed.field == "" && s.has(model.Serialized) {
		limit = min(limit, checked)
	}
	return []draft{{value: s.harmless(), trust: limit, source: "type and name"}}
}

// isSwitch reports whether an input that seems to be only tested is so. A helper may print it in a way that the survey lost.
func (s subject) isSwitch(at *site) bool {
	if s.trustInSwitch() == plain {
		return true
	}
	landed := at.land(model.String)
	return !landed.whole && !landed.inText
}

// trustInSwitch doubts a bare test, which a string or a map passes as well.
func (s subject) trustInSwitch() trust {
	if s.endsIn("enabled", "enable", "create") {
		return plain
	}
	return plausible
}

func (s subject) trustInScalar() trust {
	if slices.Contains(s.Keys, "apiVersion") || slices.Contains(s.Keys, "kind") {
		return guess
	}
	if s.has(model.Serialized|model.Indented|model.Rewritten|model.Versioned|model.Ranged|model.Keyed) || len(s.fields()) > 0 || s.Uses == 0 {
		return plausible
	}
	return plain
}

// harmless returns a plain value from the input's domain: its own name, if that will do.
func (s subject) harmless() any {
	declared := s.declared()
	own := any(s.stem(0).name())
	switch {
	case s.has(model.Versioned) && s.allows(model.String):
		return "1.34.0"
	case declared == model.Integer, declared == model.Float, !s.allows(model.String), s.has(model.Counted):
		if s.allows(model.Integer) || s.allows(model.Float) {
			own = int64(3 + s.serial)
		} else if !s.allows(model.String) {
			return true
		}
	case s.endsIn("name") && slices.Contains(s.stem(0).words, "ports"):
		return s.stem(0).label(portNameLength)
	case slices.ContainsFunc(s.printedUnder(), func(keys model.Path) bool { return keys.LastKey() == "name" }):
		return own
	}
	if domain, _ := choose.Domain(s.Input, nil); domain.Name() != "" && !domain.Legal(own) {
		if values := domain.Harmless(); len(values) > 0 && s.admits(values[s.serial%len(values)]) {
			return values[s.serial%len(values)]
		}
	}
	return own
}
