package search

import (
	"fmt"
	"slices"
	"sync"

	"github.com/manifestfuzz/manifestfuzz/internal/judge"
	"github.com/manifestfuzz/manifestfuzz/internal/model"
	"github.com/manifestfuzz/manifestfuzz/internal/rank"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A ledger holds what a search has found and done so far.
type ledger struct {
	mu       sync.Mutex
	findings map[string]properties.Finding
	reached  map[string]bool
	cases    map[uint64]struct{}
	// faults holds those that some finding explains.
	faults map[judge.Key]bool
	// dropped holds the faults that a rule has made no finding of.
	dropped map[drop]bool
}

type drop struct {
	rule, input string
	judge.Key
}

func newLedger() *ledger {
	return &ledger{
		findings: map[string]properties.Finding{}, reached: map[string]bool{}, cases: map[uint64]struct{}{},
		faults: map[judge.Key]bool{}, dropped: map[drop]bool{},
	}
}

// drops reports whether a rule drops a fault, and notes it if so.
func (l *ledger) drops(rule *rank.Rule, input string, fault judge.Fault) bool {
	if rule.Then != rank.Dropped {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dropped[drop{rule.Name, input, fault.Key()}] = true
	return true
}

func (l *ledger) hasReached(input string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reached[input]
}

func (l *ledger) explain(faults []judge.Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, fault := range faults {
		l.faults[fault.Key()] = true
	}
}

func (l *ledger) hasFault(key judge.Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.faults[key]
}

func (l *ledger) reach(input string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reached[input] = true
}

// count notes a case. A long run has millions, so only their hashes are kept.
func (l *ledger) count(input string, value any) {
	key := model.Hash(fmt.Sprintf("%s\x00%#v", input, value))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cases[key] = struct{}{}
}

// has reports whether a finding is known, at this severity or a worse one.
func (l *ledger) has(id string, severity properties.Severity) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.findings[id].Severity.Rank() >= severity.Rank()
}

// add files a finding, and reports whether it is new or worse than the one that it joins.
func (l *ledger) add(finding properties.Finding) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.findings[finding.ID]
	worse := finding.Severity.Rank() > old.Severity.Rank()
	kept, joined := old, finding
	if worse {
		kept, joined = finding, old
	}
	if joined.Severity != properties.Low || kept.Severity == properties.Low {
		for _, site := range joined.Sites {
			if site.Needs == nil && !contains(kept.Needs, joined.Needs) {
				site.Needs = joined.Needs
			}
			if !slices.ContainsFunc(kept.Sites, func(s properties.Site) bool { return sameSite(s, site) }) {
				kept.Sites = append(slices.Clip(kept.Sites), site)
			}
		}
	}
	l.findings[finding.ID] = kept
	return worse
}

func sameSite(a, b properties.Site) bool {
	return a.File == b.File && a.Line == b.Line && a.Object == b.Object && a.Field == b.Field
}

// Record files a finding, so that it is part of the result and is not searched for again.
func (s *Search) Record(finding properties.Finding) {
	if s.ledger.add(finding) && s.options.Found != nil {
		s.callback.Lock()
		defer s.callback.Unlock()
		s.options.Found(finding)
	}
}
