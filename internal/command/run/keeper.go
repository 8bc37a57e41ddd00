package run

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"

	"github.com/manifestfuzz/manifestfuzz/corpus"
	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A keeper writes to the corpus. It holds a failure back for the end of the run,
// so that a full disk costs no finding.
type keeper struct {
	dir   string
	store *corpus.Store
	low   bool

	mu  sync.Mutex
	err error
}

func newKeeper(o *Options) *keeper {
	return &keeper{dir: o.Corpus, store: corpus.Open(o.Corpus), low: o.SaveLow}
}

// save stores a target's findings, and returns how many were worth it.
func (k *keeper) save(t *report.Target, m *memory) (worthy int) {
	for i := range t.Findings {
		f := &t.Findings[i]
		if !k.wants(f) {
			continue
		}
		worthy++
		entry := m.entry(t, f)
		if f.Saved, entry.Relapse = m.holder(entry); f.Saved != "" {
			continue
		}
		var err error
		if f.Saved, err = k.store.Save(entry); err != nil {
			k.fail(err)
		}
	}
	return worthy
}

func (k *keeper) wants(f *report.Finding) bool { return k.low || f.Severity != properties.Low }

func (k *keeper) saveSighting(sighting corpus.Sighting) {
	if err := k.store.SaveSighting(sighting); err != nil {
		k.fail(err)
	}
}

func (k *keeper) saveStart(name, path string, values pipelines.Values) {
	if err := k.store.SaveStartAt(name, path, values); err != nil {
		k.fail(err)
	}
}

// starts returns the inputs that added coverage in earlier runs. A damaged one
// costs only a head start.
func (k *keeper) starts(name string, wanted func(path string) bool, progress *progress) []pipelines.Values {
	stored, err := k.store.StartsAt(name, wanted)
	if err != nil {
		progress.say("warning: %v", err)
	}
	var starts []pipelines.Values
	for _, values := range stored {
		starts = append(starts, values)
	}
	if len(starts) > 0 {
		progress.say("Resuming from the inputs that added coverage: %d", len(starts))
	}
	return starts
}

func (k *keeper) fail(err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.err == nil {
		k.err = fmt.Errorf("cannot save to the corpus %s (--corpus names another folder): %w", k.dir, err)
	}
}

func (k *keeper) failure() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.err
}

// replayLine returns the shell command that shows a finding again.
func (o *Options) replayLine(t discover.Target, f *report.Finding) string {
	words := []string{t.Path}
	flag := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, name, value)
			}
		}
	}
	if o.Corpus != DefaultCorpus {
		flag("--corpus", o.Corpus)
	}
	if o.Offline {
		flag("--server", "off")
	}
	flag("--pipeline", o.Pipeline)
	flag("--exec", o.Exec)
	for _, input := range o.Inputs {
		name, _, _ := strings.Cut(input, "=")
		flag("--input", name+"=placeholder")
	}
	flag("--values", o.ValuesFiles...)
	if o.RefusalStatus != 0 {
		flag("--refusal-status", strconv.Itoa(o.RefusalStatus))
	}
	flag("--crds", o.CRDs...)
	if len(f.Versions) > 0 {
		flag("--kube-version", f.Versions[0])
	} else {
		flag("--kube-version", o.KubeVersions...)
	}
	arguments := shellescape.QuoteCommand(words)
	line := "manifestfuzz replay " + arguments + " --id " + shellescape.Quote(f.ID)
	if f.Saved == "" {
		return fmt.Sprintf("manifestfuzz check %s --seed %d --show low >/dev/null; %s", arguments, o.Seed, line)
	}
	return line
}
