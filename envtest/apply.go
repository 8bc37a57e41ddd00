package envtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// inapplicable returns what keeps server-side apply from making a new object,
// although a create would make it.
func inapplicable(object map[string]any) []properties.Complaint {
	var complaints []properties.Complaint
	if at[string](object, "metadata", "generateName") != "" && at[string](object, "metadata", "name") == "" {
		complaints = append(complaints, properties.Complaint{
			Reason: properties.ReasonInvalid, Field: "metadata.generateName",
			Message: "resource name may not be empty: server-side apply generates no name",
		})
	}
	if at[string](object, "metadata", "uid") != "" {
		complaints = append(complaints, properties.Complaint{
			Reason: properties.ReasonInvalid, Field: "metadata.uid",
			Message: "uid mismatch: server-side apply takes a uid for that of an object which exists",
		})
	}
	return complaints
}

var (
	// An apply names a list's item by its index, or by its keys: [port=80,protocol="TCP"].
	itemSelector = regexp.MustCompile(`^\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]`)
	itemKey      = regexp.MustCompile(`(\w*)=("(?:[^"\\]|\\.)*"|[^,]*)`)
	nthElement   = regexp.MustCompile(`^element (\d+): `)
	emptyKey     = regexp.MustCompile(`=(""|null)[,\]]`)
)

// applyComplaints reads the lines in which an apply says why an object does not fit its schema.
func applyComplaints(text string, object map[string]any) []properties.Complaint {
	var complaints []properties.Complaint
	for line := range strings.Lines(text) {
		field, node, rest := follow(nil, object, strings.TrimSpace(line))
		message, ok := strings.CutPrefix(rest, ": ")
		if !ok || len(field) == 0 {
			continue
		}
		reason := properties.ReasonWrongType
		if match := nthElement.FindStringSubmatch(message); match != nil {
			index, _ := strconv.Atoi(match[1])
			field, message = field.Index(index), message[len(match[0]):]
		}
		selector, doubled := strings.CutPrefix(message, "duplicate entries for key ")
		switch {
		case strings.Contains(message, "field not declared in schema"):
			reason = properties.ReasonUnknownField
		case doubled && emptyKey.MatchString(selector), strings.Contains(message, "omits"), strings.Contains(message, "null element"):
			reason = properties.ReasonMissing
		case doubled:
			reason = properties.ReasonDuplicate
			if twins := selected(node, selector); len(twins) > 1 {
				field = field.Index(twins[1])
			}
		default:
			// What follows is a Go value, with addresses in it.
			message, _, _ = strings.Cut(message, ", got &")
		}
		complaints = append(complaints, properties.Complaint{Reason: reason, Field: field.String(), Message: message})
	}
	if len(complaints) == 0 {
		return []properties.Complaint{{Reason: properties.ReasonWrongType, Message: text}}
	}
	return complaints
}

// follow walks down the path with which a text starts. Only the object tells
// where a key ends, for an apply does not quote the dots in it.
func follow(field pipelines.Path, node any, text string) (_ pipelines.Path, found any, rest string) {
	if fields, ok := node.(map[string]any); ok {
		longest, matched := "", false
		for key := range fields {
			after, starts := strings.CutPrefix(text, "."+key)
			if starts && strings.IndexAny(after, ".[:") == 0 && len(key) >= len(longest) {
				longest, matched = key, true
			}
		}
		if matched {
			return follow(field.Key(longest), fields[longest], text[1+len(longest):])
		}
	}
	if items := selected(node, text); len(items) > 0 {
		return follow(field.Index(items[0]), node.([]any)[items[0]], text[len(itemSelector.FindString(text)):])
	}
	return field, node, text
}

// selected returns the indexes of the items that the selector at the start of a text names.
func selected(node any, text string) (indexes []int) {
	list, _ := node.([]any)
	selector := itemSelector.FindStringSubmatch(text)
	if selector == nil {
		return nil
	}
	keys := itemKey.FindAllStringSubmatch(selector[1], -1)
	for i, item := range list {
		differs := func(key []string) bool {
			value, given := item, true
			if fields, ok := item.(map[string]any); ok {
				// The selector also has the keys that are left to their defaults.
				value, given = fields[key[1]]
			}
			return given && value != nil && key[2] != fmt.Sprintf("%#v", value)
		}
		if selector[1] == strconv.Itoa(i) || len(keys) > 0 && !slices.ContainsFunc(keys, differs) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
