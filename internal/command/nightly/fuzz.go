package nightly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/manifestfuzz/manifestfuzz/corpus"
)

// overtime allows for a target's set-up, and for Go to minimize an input.
const overtime = 5 * time.Minute

var (
	executions = regexp.MustCompile(`execs: (\d+)`)
	newCrash   = regexp.MustCompile(`Failing input written to \S+[/\\](\w+)`)
	oldCrash   = regexp.MustCompile(`failure while testing seed corpus entry: \w+/(\S+)`)
	// warmedUp is what Go says once it has run every input that it had kept.
	warmedUp = regexp.MustCompile(`gathering baseline coverage: \S+ completed, now fuzzing`)
	// lateStop is a run that Go fails for reaching its own time limit (golang/go#75804).
	lateStop = regexp.MustCompile(`--- FAIL: \w+ \(.*\)\n\s*context deadline exceeded\nFAIL`)
)

// harnessFailed is how the package fuzz starts a failure that is no input's fault.
const harnessFailed = "manifestfuzz: could not run: "

func (t target) run(ctx context.Context, limit time.Duration, env []string, arguments ...string) (log string, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	command := exec.CommandContext(ctx, t.binary, arguments...)
	command.Dir, command.Env = t.Dir, append(os.Environ(), env...)
	// On an interrupt, Go's fuzzer stops its workers and saves what it has.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 20 * time.Second
	out, err := command.CombinedOutput()
	return string(out), err
}

func (t target) runInput(ctx context.Context, name string) (log string, err error) {
	return t.run(ctx, overtime, nil, "-test.timeout=1m", "-test.run=^"+t.name+"$/^"+regexp.QuoteMeta(name)+"$")
}

// fuzz runs one target. Those of the package fuzz put their findings into the folder collected.
func (o Options) fuzz(ctx context.Context, t target, share time.Duration, collected string) Outcome {
	last, unread := o.recall(t)
	log, exit := t.run(ctx, share+overtime, []string{"MANIFESTFUZZ_COLLECT=" + collected},
		"-test.run=^$", "-test.fuzz=^"+t.name+"$", "-test.fuzztime="+share.String(),
		"-test.fuzzcachedir="+o.coverage(t))
	outcome := Outcome{Name: t.String()}
	if counts := executions.FindAllStringSubmatch(log, -1); counts != nil {
		outcome.Inputs, _ = strconv.Atoi(counts[len(counts)-1][1])
	}
	var unsaved, unsure error
	outcome.Entries, unsaved = o.keep(collected)
	outcome.Crash, unsure = o.crash(ctx, t, log)
	logFile := filepath.Join(o.Out, "logs", t.ImportPath, t.name+".log")
	outcome.Broke = errors.Join(unsaved, unsure, writeFile(logFile, []byte(log)))
	if outcome.Broke == nil {
		outcome.Broke = harnessFault(outcome, log, exit)
	}
	whole := outcome.Broke == nil && outcome.Crash == "" && ctx.Err() == nil && warmedUp.MatchString(log)
	outcome.Broke = errors.Join(outcome.Broke, unread, o.compare(ctx, t, last, whole, &outcome))
	return outcome
}

func harnessFault(outcome Outcome, log string, exit error) error {
	if _, reason, said := strings.Cut(log, harnessFailed); said {
		reason, _, _ = strings.Cut(reason, "\n")
		return errors.New(reason)
	}
	switch {
	case outcome.Found():
		return nil
	case exit != nil && !lateStop.MatchString(log):
		return fmt.Errorf("it failed without an input to blame (%w); see its log", exit)
	case outcome.Inputs == 0:
		return errors.New("nothing was checked: it ran no input")
	}
	return nil
}

// keep moves the collected findings to the run's corpus.
func (o Options) keep(collected string) ([]corpus.Stored, error) {
	entries, err := corpus.Open(collected).Load()
	for i, entry := range entries {
		path, unsaved := corpus.Open(filepath.Join(o.Out, "corpus")).Save(entry.Entry)
		entries[i].Path, err = path, errors.Join(err, unsaved)
	}
	return entries, err
}

// crash returns the input that the log blames, if that fails again by itself.
// A new file moves out of the package, where it would stop every later run.
func (o Options) crash(ctx context.Context, t target, log string) (string, error) {
	fresh := newCrash.FindStringSubmatch(log)
	blamed := fresh
	if blamed == nil {
		blamed = oldCrash.FindStringSubmatch(log)
	}
	if blamed == nil {
		return "", nil
	}
	again, exit := t.runInput(context.WithoutCancel(ctx), blamed[1])
	holds := exit != nil && !strings.Contains(again, harnessFailed)
	file := filepath.Join(t.Dir, "testdata", "fuzz", t.name, blamed[1])
	if fresh != nil {
		moved := filepath.Join(o.Out, "crashes", t.ImportPath, t.name, blamed[1])
		if err := move(file, moved); err != nil {
			return file, err
		}
		file = moved
	} else if strings.HasPrefix(blamed[1], "seed#") {
		file = blamed[1]
	}
	if !holds {
		return "", fmt.Errorf("the input that Go blames does not fail by itself: %s", file)
	}
	return file, nil
}

// move also works across file systems.
func move(from, to string) error {
	data, err := os.ReadFile(from)
	if err == nil {
		err = writeFile(to, data)
	}
	if err != nil {
		return err
	}
	return remove(from)
}

// remove also takes away the folders that Go makes for an input's file.
func remove(file string) error {
	err := os.Remove(file)
	for range 3 {
		file = filepath.Dir(file)
		// This fails for a folder that holds anything else.
		_ = os.Remove(file)
	}
	return err
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
