package envsubst

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/manifestfuzz/manifestfuzz/internal/files/userfile"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const varsFile = "vars.env"

// vars is the user's list of the variables that are set. Its values may be secrets.
type vars struct {
	path, text string
	// values is nil if there is no such file.
	values map[string]string
	// forShell is true if a shell reads the same values from the file, and runs nothing in it.
	forShell bool
}

var plainAssignments = regexp.MustCompile(`\A(?:[ \t]*(?:(?:export +)?[A-Za-z_]\w*=(?:[-\w.,:/@%+=]*|'[^'\\\r\n]*'|"[^"\\$!\r\n` + "`" +
	`]*")(?:[ \t]+(?:#[^#\n]*)?)?|#.*)?\n)*\z`)

func readVars(path string) (vars, error) {
	text, err := userfile.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return vars{}, nil
	}
	if err != nil {
		return vars{}, err
	}
	values, err := godotenv.Unmarshal(text + "\n")
	if err != nil {
		// The library's error quotes the rest of the file.
		return vars{}, fmt.Errorf("%s:%d: the line is not NAME=value, or its quote is never closed", path, badLine(text+"\n"))
	}
	raw, err := userfile.Read(path)
	return vars{path, text, values, plainAssignments.Match(append(raw, '\n'))}, err
}

func (v vars) given() (all []pipelines.Given) {
	for _, name := range slices.Sorted(maps.Keys(v.values)) {
		all = append(all, pipelines.Given{Input: name, Value: v.values[name], Place: varsFile + " " + name})
	}
	return all
}

// badLine returns the line on which the first statement that does not parse starts.
func badLine(text string) int {
	first, start, end, line := 1, 0, 0, 0
	for content := range strings.Lines(text) {
		// Only a quote ends a statement of several lines.
		mayEnd := start == end || strings.ContainsAny(content, `"'`)
		line, end = line+1, end+len(content)
		if !mayEnd {
			continue
		}
		if _, err := godotenv.Unmarshal(text[start:end]); err == nil {
			first, start = line+1, end
		} else if !strings.HasPrefix(err.Error(), "unterminated") {
			break
		}
	}
	return first
}
