package search

import (
	"context"
	"reflect"
	"slices"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// ofVictims files a scene's faults once more, under each input whose default they
// mangle. The scene's own finding says when it happens, and these say to what.
func (s *prover) ofVictims(ctx context.Context, sus suspect, sites []properties.Site, dependency string) ([]properties.Finding, error) {
	if !sus.check.Mangles || sus.varies() || sus.rule.Then == properties.Low || s.AsGiven || s.Space != nil {
		return nil, nil
	}
	var findings []properties.Finding
	for i, fault := range sus.faults {
		name, value, err := s.Victim(ctx, sus.Request().Values, fault, sites[i])
		if err != nil {
			return nil, err
		}
		// A witness is saved, and so must be nothing of the user's.
		if name == "" || len(s.Judge.Guard().In(value)) > 0 {
			continue
		}
		own := sus
		own.Needs, own.Input, own.Value, own.blamed = sus.Request().Values, pipelines.Input{Name: name}, value, true
		own.faults = []judge.Fault{fault}
		if value == nil || !reflect.DeepEqual(value, s.DefaultOf(name)) {
			_, held, err := s.confirm(ctx, own)
			if err != nil {
				return nil, err
			}
			if !held {
				continue
			}
		}
		finding, err := s.finding(ctx, own, slices.Clone(sites[i:i+1]), dependency)
		if err != nil {
			return nil, err
		}
		s.ledger.reach(name)
		findings = append(findings, finding)
	}
	return findings, nil
}
