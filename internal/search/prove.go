package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// proofTries bounds the witnesses that are tried for one finding.
const proofTries = 3

// proveInput makes one finding for each cause among the suspects of one input,
// under the worst witness that holds when it is replayed.
func (s *Search) proveInput(ctx context.Context, suspects []suspect) ([]properties.Finding, error) {
	var findings []properties.Finding
	for _, group := range lo.PartitionBy(suspects, func(sus suspect) properties.Cause { return sus.faults[0].Cause }) {
		slices.SortStableFunc(group, func(a, b suspect) int {
			return cmp.Or(cmp.Compare(b.severity.Rank(), a.severity.Rank()), rankOf(a.unheard())-rankOf(b.unheard()))
		})
		for _, sus := range group[:min(len(group), proofTries)] {
			sus, held, err := s.prove(ctx, sus)
			if err != nil {
				return nil, err
			}
			if !held {
				continue
			}
			finding, err := s.finding(ctx, sus, otherFaults(sus, group))
			if err != nil {
				return nil, err
			}
			findings = append(findings, finding)
			break
		}
	}
	return findings, nil
}

// prove shrinks a suspect, and replays it on the unmodified pipeline.
func (s *Search) prove(ctx context.Context, sus suspect) (suspect, bool, error) {
	sus, err := s.shrinkNeeds(ctx, sus)
	if err == nil {
		sus, err = s.shrinkValue(ctx, sus)
	}
	if err != nil {
		return sus, false, err
	}
	exact := sus.Case
	exact.Exact = true
	sus, held, err := s.retry(ctx, sus, exact)
	if sus.severity = s.rank(sus.method, sus.Case, sus.faults[0]); sus.unheard() {
		sus.severity = properties.Low
	}
	sus.faults = slices.DeleteFunc(sus.faults, func(f judge.Fault) bool { return f.Unheard && sus.severity != properties.Low })
	return sus, held, err
}

func (sus suspect) unheard() bool { return sus.faults[0].Unheard }

// otherFaults returns the places that other witnesses hit. An unlikely witness
// adds none to a finding of a likely one.
func otherFaults(proved suspect, group []suspect) []judge.Fault {
	all := slices.Clone(proved.faults)
	for _, other := range group {
		if other.severity != properties.Low && !other.unheard() || proved.severity == properties.Low {
			all = append(all, judge.Without(slices.Clone(other.faults), all)...)
		}
	}
	return all[len(proved.faults):]
}

// proveScene makes findings of what a scene shows. Its faults may need different parts of it.
func (s *Search) proveScene(ctx context.Context, sus suspect) ([]properties.Finding, error) {
	var findings []properties.Finding
	for rest := sus.faults; len(rest) > 0; {
		sus.faults = rest
		// A large scene's guesses may have nothing to do with the fault, but a small one's have.
		if _, counts := s.rankScene(s.own(sus.Needs), sus.guessed, rest[0]); !counts && len(s.own(sus.Needs)) == 1 {
			rest = rest[1:]
			continue
		}
		shrunk, err := s.shrinkNeeds(ctx, sus)
		if err != nil {
			return nil, err
		}
		own := s.own(shrunk.Needs)
		severity, counts := s.rankScene(own, sus.guessed, shrunk.faults[0])
		held := false
		if counts {
			shrunk.Exact = true
			if shrunk, held, err = s.retry(ctx, shrunk, shrunk.Case); err != nil {
				return nil, err
			}
		}
		if !held {
			rest = rest[1:]
			continue
		}
		shrunk.faults = slices.DeleteFunc(shrunk.faults, func(f judge.Fault) bool {
			rank, counts := s.rankScene(own, sus.guessed, f)
			return !counts || rank != severity || !slices.ContainsFunc(rest, func(r judge.Fault) bool { return r.Key() == f.Key() })
		})
		rest = judge.Without(slices.Clone(rest[1:]), shrunk.faults)
		if len(shrunk.faults) == 0 {
			continue
		}
		shrunk.severity = severity
		if lacks, err := s.lacksText(ctx, shrunk); err != nil {
			return nil, err
		} else if lacks {
			shrunk.severity = properties.Low
		}
		if name := blame(own, sus.last); name != "" {
			shrunk.Input, shrunk.Value, shrunk.Needs = pipelines.Input{Name: name}, own[name], shrunk.Needs.Without(name)
		}
		finding, err := s.finding(ctx, shrunk, nil)
		if err != nil {
			return nil, err
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

// own returns the inputs that the pipeline does not require.
func (s *Search) own(values pipelines.Values) pipelines.Values {
	own := pipelines.Values{}
	for name, value := range values {
		if !contains(s.base.Values, pipelines.Values{name: value}) {
			own[name] = value
		}
	}
	return own
}

// blame picks the input of a finding: the one that the scene is about, or else
// content rather than a switch.
func blame(own pipelines.Values, last string) string {
	if _, ok := own[last]; ok {
		return last
	}
	names := own.Names()
	for _, name := range slices.Backward(names) {
		if model.TypeOf(own[name]) != model.Boolean {
			return name
		}
	}
	if len(names) == 0 {
		return ""
	}
	return names[len(names)-1]
}

func (s *Search) finding(ctx context.Context, sus suspect, others []judge.Fault) (properties.Finding, error) {
	lead := sus.faults[0]
	sites, dependency, err := s.judge.Sites(ctx, slices.Concat(sus.faults, others))
	if err != nil {
		return properties.Finding{}, err
	}
	if lead.Kind == properties.ValueDropped && s.isEitherSwitch(sus.Case, sites[0]) {
		sus.severity = properties.Low
	}
	if sus.severity != properties.Low {
		s.ledger.explain(slices.Concat(sus.faults, others))
	}
	for i, fault := range others {
		if at := slices.IndexFunc(s.scenes, func(sc *scene) bool { return sc.shows(fault.Place) }); at >= 0 && !s.basePlaces[fault.Place] {
			sites[len(sus.faults)+i].Needs = s.scenes[at].Values.Without(sus.Input.Name)
		}
	}
	finding := properties.Finding{
		ID: s.id(sus.Input.Name, lead), Kind: lead.Kind, Severity: sus.severity, Stage: lead.Stage, Cause: lead.Cause,
		Input: sus.Input.Name, Value: sus.Value, Via: sus.Via, Domain: sus.Domain.Name(), Needs: union(sus.Needs, nil),
		Confirmed: s.options.Server != nil || !lead.ServerHasSay(),
		Message:   lead.Message, Server: lead.Server, Dependency: dependency, Sites: sites,
	}
	if lead.Kind == properties.RenderError {
		// It was only kept for the scene to render, and the witness replaces it.
		delete(finding.Needs, finding.Input)
	}
	if model.IsNumber(finding.Value) && finding.Via == "" && len(s.description.Deliveries) > 0 {
		finding.Via = s.description.Deliveries[0]
	}
	if lead.Kind == properties.FieldPruned {
		if finding.Server, err = s.judge.Modes(ctx, lead); err != nil {
			return finding, err
		}
	}
	if finding.Input == "" && slices.ContainsFunc(sus.faults, func(f judge.Fault) bool { return f.Blocks }) {
		finding.Dependency = ""
	}
	finding.Reproduce, err = s.reproduce(ctx, finding.Request(), lead)
	return s.concealed(finding), err
}

// id files a fault under its input and cause. The defaults have no input, so
// their faults are told apart by file.
func (s *Search) id(input string, fault judge.Fault) string {
	subject := s.inputs.family(input)
	if input == "" {
		subject = "file " + fault.Place.File
	}
	sum := sha256.Sum256([]byte(strings.Join([]string{s.description.Name, subject, string(fault.Cause)}, "\x00")))
	return hex.EncodeToString(sum[:4])
}
