package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/evidence"
	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// settle gives a confirmed suspect its last word from the table, and returns its
// finding unless that drops it. others are more places that its matter hits.
func (s *prover) settle(ctx context.Context, sus suspect, others []judge.Fault) ([]properties.Finding, error) {
	lead := sus.faults[0]
	sites, dependency, err := s.Judge.Sites(ctx, slices.Concat(sus.faults, others))
	if err != nil {
		return nil, err
	}
	// Shrinking has tried the listed values, so any other witness shows what they cannot.
	listed := model.IsScalar(sus.Value) && slices.Contains(slices.Concat(sus.Domain.Common(), sus.Domain.Rare()), sus.Value)
	facts := s.evidence(sus.trial, lead).If(s.options.Fuzzing && sus.random && !listed, evidence.Fuzzed)
	if sus.check.Settle != nil {
		more, err := sus.check.Settle(ctx, s.Pass, sus.Case, lead, sites[0])
		if err != nil {
			return nil, err
		}
		facts = facts.With(more...)
	}
	if sus.rule = rank.Of(rank.Fault{Kind: lead.Kind, Evidence: facts}); s.ledger.drops(sus.rule, sus.Input.Name, lead) {
		return nil, nil
	}
	if sus.rule.Then != properties.Low && sus.unconfirmed {
		confirmed, held, err := s.confirm(ctx, sus)
		if err != nil || !held {
			return nil, err
		}
		return s.settle(ctx, confirmed, others)
	}
	if sus.rule.Then != properties.Low {
		s.ledger.explain(slices.Concat(sus.faults, others))
	}
	for i, fault := range others {
		if at := slices.IndexFunc(s.scenes, func(sc *scene) bool { return sc.shows(fault.Place) }); at >= 0 && !s.basePlaces[fault.Place] {
			sites[len(sus.faults)+i].Needs = s.scenes[at].Values.Without(sus.Input.Name)
		}
	}
	if sites, err = s.withUsersLine(ctx, sus, sites); err != nil {
		return nil, err
	}
	victims, err := s.ofVictims(ctx, sus, sites, dependency)
	if err != nil {
		return nil, err
	}
	finding, err := s.finding(ctx, sus, sites, lo.Ternary(sites[0].Given, "", dependency))
	return append([]properties.Finding{finding}, victims...), err
}

func (s *prover) finding(ctx context.Context, sus suspect, sites []properties.Site, dependency string) (_ properties.Finding, err error) {
	lead := sus.faults[0]
	finding := properties.Finding{
		ID: s.id(sus.Input.Name, lead), Kind: lead.Kind, Severity: sus.rule.Then, RankedBy: sus.rule.Name, Check: sus.check.Name,
		Stage: lead.Stage, Cause: lead.Cause, Subject: lead.Subject,
		Input: sus.Input.Name, Value: sus.Value, Via: sus.Via, Domain: sus.Domain.Name(), Needs: lo.Assign(sus.Needs), Before: sus.Before,
		Confirmed: !sus.unconfirmed && (s.Server != nil || !lead.ServerHasSay()),
		Message:   lead.Message, Advice: lead.Advice, Server: lead.Server, Dependency: dependency, Sites: sites,
	}
	if lead.Kind == properties.RenderError {
		// It was only kept for the scene to render, and the witness replaces it.
		delete(finding.Needs, finding.Input)
	}
	if model.IsNumber(finding.Value) && finding.Via == "" && len(s.Description.Deliveries) > 0 {
		finding.Via = s.Description.Deliveries[0]
	}
	if lead.Kind == properties.FieldPruned {
		if finding.Server, err = s.Judge.Modes(ctx, lead); err != nil {
			return finding, err
		}
	}
	if finding.Input == "" && slices.ContainsFunc(sus.faults, func(f judge.Fault) bool { return f.Evidence.Has(evidence.Blocks) }) {
		finding.Dependency = ""
	}
	for _, step := range sus.Before {
		finding.UpgradeFrom = cmp.Or(finding.UpgradeFrom, step.Revision)
	}
	finding.Reproduce, err = s.reproduce(ctx, sus, finding.Request())
	return s.concealed(finding), err
}

// id files a fault under its input, its cause and its subject. The defaults have no
// input, so their faults are told apart by file.
func (s *prover) id(input string, fault judge.Fault) string {
	parts := []string{s.Description.Name, s.Inputs.Family(input), string(fault.Cause)}
	if input == "" {
		parts[1] = "file " + fault.Place.File
	}
	if fault.Subject != "" {
		parts = append(parts, fault.Subject)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}
