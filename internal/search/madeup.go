package search

import (
	"context"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A share says how much of a refused field is a default that the pipeline made up.
type share uint8

const (
	noShare share = iota
	someShare
	wholeShare
)

// traceMadeUp learns where the made-up defaults show.
func (s *Search) traceMadeUp(ctx context.Context) error {
	for _, input := range s.inputs.scalarDefaults() {
		if !input.MadeUp {
			continue
		}
		for _, st := range s.stages {
			trace, err := s.judge.Trace(ctx, st.rendering, input)
			if err != nil {
				return err
			}
			s.madeUp = append(s.madeUp, trace.Sinks()...)
		}
	}
	return nil
}

// madeUpShare tells whether a real value might have spared the fault. A rule of a
// schema may stand above the field that breaks it.
func (s *Search) madeUpShare(fault judge.Fault) share {
	if fault.Reason != properties.ReasonInvalid && fault.Reason != properties.ReasonWrongType && fault.Reason != properties.ReasonDuplicate {
		return noShare
	}
	most := noShare
	for _, sink := range s.madeUp {
		switch {
		case sink.Kind != fault.Place.Object || !sink.Field.HasPrefix(fault.Field):
		case sink.Whole && slices.Equal(sink.Field, fault.Field):
			return wholeShare
		case fault.Reason != properties.ReasonWrongType || len(fault.Field) == 0:
			most = someShare
		}
	}
	return most
}
