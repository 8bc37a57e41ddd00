package upgrade

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A change gives one input another value, as users do between two installs.
type change struct {
	input pipelines.Input
	value any
}

// over returns the value as an addition to what the first install has: nothing is taken away.
func (c change) over(base pipelines.Values) any {
	switch value := c.value.(type) {
	case map[string]any:
		given, _ := base[c.input.Name].(map[string]any)
		return lo.Assign(given, value)
	case []any:
		given, _ := base[c.input.Name].([]any)
		return slices.Concat(given, value)
	case int64:
		// A step to the same count is no change.
		given, _ := base[c.input.Name].(int64)
		return max(value, given+1)
	}
	return c.value
}

var (
	// byNature matches the inputs that are there to fill a field which cannot change.
	byNature = regexp.MustCompile(`(?i)selector|match|persist|volume|storage|claim|pvc`)
	// saidFrozen matches a description that warns of such a field.
	saidFrozen = regexp.MustCompile(`(?i)selector|immutable`)

	imageTags  = regexp.MustCompile(`(?i)(^|\.|image_?|new)tag$`)
	images     = regexp.MustCompile(`(?i)image$`)
	replicas   = regexp.MustCompile(`(?i)replica(s|_?count)$|^replicas\b`)
	resources  = regexp.MustCompile(`(?i)resources$`)
	metadata   = regexp.MustCompile(`(?i)(labels|annotations)$`)
	variables  = regexp.MustCompile(`(?i)env(s|_?vars|ironment)?$`)
	lastNumber = regexp.MustCompile(`^(v?\d+(?:\.\d+)*?\.)??(\d+)([-+].*)?$`)
)

// everydayChanges returns the target's next version, and a change of each image tag,
// count of replicas, and set of resources, labels, annotations or variables.
func everydayChanges(p *check.Pass) (changes []change) {
	if p.AsGiven {
		return nil
	}
	for _, input := range slices.Concat(p.Inputs.Listed(), filledMaps(p)) {
		if strings.Contains(input.Name, "[*]") || input.Constant || byNature.MatchString(input.Name) || saidFrozen.MatchString(input.Doc) {
			continue
		}
		if value := everydayValue(p, input); value != nil && input.Types.Allows(value) && len(p.Judge.Guard().In(value)) == 0 {
			changes = append(changes, change{input, value})
		}
	}
	return changes
}

// filledMaps returns the maps of a Go sample that have entries, of which only the entries are listed.
func filledMaps(p *check.Pass) (inputs []pipelines.Input) {
	for _, input := range lo.Ternary(p.Space != nil, p.Inputs.Listed(), nil) {
		path, _ := pipelines.ParsePath(input.Name)
		if parent := path[:len(path)-1]; input.Default != nil && p.Description.Data.Shape.At(parent).Item != nil && metadata.MatchString(parent.String()) {
			inputs = append(inputs, pipelines.Input{Name: parent.String(), Types: model.Map})
		}
	}
	return lo.UniqBy(inputs, func(input pipelines.Input) string { return input.Name })
}

func everydayValue(p *check.Pass, input pipelines.Input) any {
	text, isText := input.Default.(string)
	count, isCount := input.Default.(int64)
	if isText && len(p.Judge.Guard().In(text)) > 0 {
		// The next version of a user's value would give that away.
		text = "example:latest"
	}
	switch name, versions := input.Name, p.Description.Installer.Versions; {
	case slices.Contains(versions, name) && text != "":
		return next(text)
	case input.Ambient, p.Inputs.IsUnread(input):
	case imageTags.MatchString(name) && (isText || input.Default == nil):
		if text == "" && len(versions) > 0 {
			// An empty tag stands for the application's version.
			text, _ = p.Inputs.Input(versions[len(versions)-1]).Default.(string)
		}
		return next(text)
	case images.MatchString(name) && strings.LastIndexByte(text, ':') > strings.LastIndexByte(text, '/') && !strings.ContainsAny(text, "@{"):
		at := strings.LastIndexByte(text, ':') + 1
		return text[:at] + next(text[at:])
	case replicas.MatchString(name) && isCount:
		return count + 1
	case resources.MatchString(name) && model.TypeOf(input.Default) == model.Map:
		return map[string]any{"requests": map[string]any{"memory": "17Mi"}}
	case metadata.MatchString(name) && (model.TypeOf(input.Default) == model.Map || input.Default == nil && mayBeMap(input)):
		return map[string]any{"team": "blue"}
	case variables.MatchString(name) && model.TypeOf(input.Default) == model.List:
		return []any{map[string]any{"name": "TEAM", "value": "blue"}}
	case variables.MatchString(name) && model.TypeOf(input.Default) == model.Map:
		return map[string]any{"TEAM": "blue"}
	}
	return nil
}

// mayBeMap tells labels from a switch that is named after them, which templates only test or print.
func mayBeMap(input pipelines.Input) bool {
	return input.Uses == 0 || input.Uses&(model.Serialized|model.Ranged|model.Keyed) != 0
}

// next returns the patch release after a version, or some version after a word such as "latest".
func next(version string) string {
	parts := lastNumber.FindStringSubmatch(version)
	if parts == nil {
		return "99.0.1"
	}
	n, _ := strconv.ParseInt(parts[2], 10, 32)
	return parts[1] + strconv.FormatInt(n+1, 10) + parts[3]
}
