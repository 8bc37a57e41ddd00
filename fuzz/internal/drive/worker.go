package drive

import (
	"context"
	"errors"
	"flag"
	"io/fs"
	"math/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

const (
	// caseTimeout is well below the 10 seconds after which Go's fuzzer blames the input.
	caseTimeout = 6 * time.Second
	// patience is the number of cases in a row that the harness may fail.
	patience = 3
	// spliceTime spreads the cost of one of the fuzzer's inputs, for which it clears and
	// scans every counter. That takes as long as several cases of a template without a server.
	spliceTime = 25 * time.Millisecond
	// mailboxVariable tells the workers where their mailbox is.
	mailboxVariable = "MANIFESTFUZZ_MAILBOX"
)

// work runs in a process that Go's fuzzer has started. Go saves the input if
// the callback fails, hangs or exits, so only a finding may end in any of those.
func (t *target) work(f *testing.F) {
	box := mailbox(os.Getenv(mailboxVariable))
	if err := t.open(f, guided{t.pipeline}); err != nil {
		f.Fatal(errors.Join(err, box.giveUp(err)))
	}
	splices, random := t.kind == "template" && t.search.Server == nil, rand.New(rand.NewSource(rand.Int63()))
	// The count is only for the log.
	defer func() { _ = box.post("count-", strconv.Itoa(t.searching.Result().Stats.Cases)) }()
	setbacks := 0
	f.Fuzz(func(test *testing.T, input, text string) {
		if setbacks == patience {
			return
		}
		ctx, cancel := context.WithTimeout(test.Context(), caseTimeout)
		defer cancel()
		name := t.nameFor(input)
		findings, err := t.judge(ctx, name, text)
		if splices && len(findings) == 0 && err == nil {
			findings, err = t.judgeNear(ctx, random, name, text)
		}
		for _, finding := range findings {
			if t.collected != nil || !t.fails(finding) {
				t.searching.Record(finding)
			}
		}
		if len(findings) > 0 {
			// A failure must fail again while Go minimizes it.
			t.reported = nil
			t.report(test, &search.Result{Findings: findings})
		}
		if err == nil {
			setbacks = 0
			return
		}
		if setbacks++; setbacks < patience && box.post("case-", name+"\x00"+text) == nil {
			return
		}
		setbacks = patience
		if unheard := errors.Join(box.giveUp(err), interruptCoordinator()); unheard != nil {
			// To fail the case is the only way that is left to stop the run.
			test.Fatalf("%s%v", harnessFailed, errors.Join(err, unheard))
		}
	})
}

// judgeNear tries values that are spliced from the text, until one has a finding or their time is up.
func (t *target) judgeNear(ctx context.Context, random *rand.Rand, name, text string) (findings []properties.Finding, err error) {
	traced := t.traces[name][random.Intn(len(t.traces[name]))]
	values := valuesOf(traced.Domain, text)
	for began := time.Now(); time.Since(began) < spliceTime && len(findings) == 0 && err == nil; {
		value := traced.Spliced(random, values[random.Intn(len(values))])
		values = append(values, value)
		findings, err = t.searching.Try(ctx, traced, value)
	}
	return findings, err
}

// interruptCoordinator ends the run as Ctrl-C does, which blames no input.
func interruptCoordinator() error {
	coordinator, err := os.FindProcess(os.Getppid())
	if err != nil {
		return err
	}
	return coordinator.Signal(os.Interrupt)
}

// prepareWorkers runs in the coordinator. Its mailbox is empty under plain go test.
func prepareWorkers(f *testing.F) mailbox {
	if !isSet("test.fuzz") {
		return ""
	}
	// Go would spend up to a minute on each input that merely adds coverage.
	if minimize := flag.Lookup("test.fuzzminimizetime"); !wasGiven(minimize.Name) {
		if err := minimize.Value.Set("0s"); err != nil {
			f.Fatal(err)
		}
		// The flag's own default is valid.
		f.Cleanup(func() { _ = minimize.Value.Set(minimize.DefValue) })
	}
	dir := f.TempDir()
	f.Setenv(mailboxVariable, dir)
	return mailbox(dir)
}

func isSet(name string) bool {
	f := flag.Lookup(name)
	return f != nil && f.Value.String() != f.DefValue
}

func wasGiven(name string) (given bool) {
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

// A mailbox is a folder through which workers reach the coordinator. Go
// discards what they print.
type mailbox string

const lastWords = "last-words"

// A postponedCase got no verdict in a worker. It may be a finding that takes long to shrink.
type postponedCase struct{ name, text string }

func (m mailbox) post(prefix, text string) error {
	file, err := os.CreateTemp(string(m), prefix)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (m mailbox) giveUp(reason error) error {
	return os.WriteFile(filepath.Join(string(m), lastWords), []byte(reason.Error()), 0o600)
}

// read returns the postponed cases, and the reason if a worker gave up.
func (m mailbox) read() ([]postponedCase, error) {
	if m == "" {
		return nil, nil
	}
	texts, err := m.posted("case-")
	if err != nil {
		return nil, err
	}
	var cases []postponedCase
	for _, posted := range texts {
		name, text, _ := strings.Cut(posted, "\x00")
		cases = append(cases, postponedCase{name, text})
	}
	if words, err := os.ReadFile(filepath.Join(string(m), lastWords)); err == nil {
		return cases, errors.New(string(words))
	}
	return cases, nil
}

// cases sums up what the workers have judged. Each counts a value once.
func (m mailbox) cases() (sum int) {
	// The count is only for the log.
	texts, _ := m.posted("count-")
	for _, text := range texts {
		count, _ := strconv.Atoi(text)
		sum += count
	}
	return sum
}

// posted returns the texts that [mailbox.post] has left under a prefix.
func (m mailbox) posted(prefix string) ([]string, error) {
	folder := os.DirFS(string(m))
	files, err := fs.Glob(folder, prefix+"*")
	texts := make([]string, len(files))
	for i, file := range files {
		data, err := fs.ReadFile(folder, file)
		if err != nil {
			return nil, err
		}
		texts[i] = string(data)
	}
	return texts, err
}
