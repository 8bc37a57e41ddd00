package survey

import (
	"regexp"
	"slices"
	"strings"
)

// searching names the functions whose first argument is a text to look for in their last.
var searching = []string{"contains", "hasPrefix", "hasSuffix", "trimPrefix", "trimSuffix", "replace", "splitList", "split"}

// noteFragment keeps the text that a function looks for in an input.
func (w *walker) noteFragment(name string, args []value) {
	if len(args) < 2 || !slices.Contains(searching, name) {
		return
	}
	fragment, _ := args[0].text()
	for _, t := range args[len(args)-1].terms {
		paths := t.sources
		if t.kind == input {
			paths = []source{{path: t.path}}
		}
		// In a text that is made of several inputs, any of them may be meant.
		if fragment != "" && len(paths) == 1 && len(paths[0].path) > 0 {
			f := w.fact(paths[0].path)
			f.fragments = appendNew(f.fragments, fragment)
		}
	}
}

var mapWalk = regexp.MustCompile(`(?:[(|=]|\{\{-?|\brange)\s*(?:keys|values)\s[^}]*\}\}`)

// WalksMaps reports whether a template calls sprig's keys or values, whose order is random, and does not sort at once.
func WalksMaps(text string) bool {
	return slices.ContainsFunc(mapWalk.FindAllString(text, -1), func(action string) bool { return !strings.Contains(action, "sortAlpha") })
}
