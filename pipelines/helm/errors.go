package helm

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// A refusal is the message of fail or required.
type refusal string

func (r refusal) Error() string { return string(r) }

// afterLookup is an error that is also [model.ErrLookedUp].
type afterLookup struct{ error }

func (e afterLookup) Unwrap() []error { return []error{e.error, model.ErrLookedUp} }

var (
	position    = regexp.MustCompile(`:(\d+):(\d+)`)
	executing   = regexp.MustCompile(`^:? ?executing "[^"]*" `)
	helmRefusal = regexp.MustCompile(`(?s)^execution error at \(.*?:\d+:\d+\): (.*)`)
)

// explain turns an error of either engine into what [pipelines.Pipeline] promises.
func (t *target) explain(err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	message := err.Error()
	failure := &pipelines.Error{Stage: pipelines.StageRender}
	cause := message
	for _, match := range position.FindAllStringSubmatchIndex(message, -1) {
		if f := t.fileAtEnd(message[:match[0]]); f != nil {
			failure.File, cause = f.name, message[match[1]:]
			failure.Line, _ = strconv.Atoi(message[match[2]:match[3]])
			column, _ := strconv.Atoi(message[match[4]:match[5]])
			failure.Action = f.actionAt(failure.Line, column)
		}
	}
	var refused refusal
	if match := helmRefusal.FindStringSubmatch(message); errors.As(err, &refused) || match != nil {
		if match != nil {
			refused = refusal(match[1])
		}
		return pipelines.Refuse("%s:%d: %w", failure.File, failure.Line, refused)
	}
	failure.Err = errors.New(executing.ReplaceAllString(strings.Join(strings.Fields(cause), " "), ""))
	return failure
}

// actionAt returns the part of an action that stands on one line, around a column.
func (f *file) actionAt(line, column int) string {
	text, _ := lo.Nth(strings.SplitN(f.text, "\n", line+1), line-1)
	if column > len(text) {
		return ""
	}
	action, _, _ := strings.Cut(text[max(strings.LastIndex(text[:column], "{{"), 0):], "}}")
	return strings.Trim(action, "{- \t\r")
}

// fileAtEnd returns the template whose id ends the text, or nil.
func (t *target) fileAtEnd(text string) *file {
	var longest *file
	for _, f := range t.files {
		if strings.HasSuffix(text, f.id) && (longest == nil || len(f.id) > len(longest.id)) {
			longest = f
		}
	}
	return longest
}
