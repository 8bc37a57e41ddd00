package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/prometheus/procfs"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// measured is one run of check, with the server's start.
type measured struct {
	wall          time.Duration
	peakMB, cases int
	// findings names those at medium or above.
	findings []string
}

func medianCheck(work, target string, flags ...string) (_ measured, err error) {
	checks := make([]measured, *runs)
	for i := range checks {
		if checks[i], err = check(work, target, flags...); err != nil {
			return measured{}, err
		}
	}
	return median(checks, func(a, b measured) int { return cmp.Compare(a.wall, b.wall) }), nil
}

func check(work, target string, flags ...string) (m measured, err error) {
	var stdout, stderr bytes.Buffer
	// A corpus of its own keeps one run from starting at the findings of another.
	corpus, err := os.MkdirTemp(work, "")
	if err != nil {
		return m, err
	}
	run := exec.Command(command(), append([]string{"check", target, "--format=json", "--fail-on=never", "--corpus", corpus}, flags...)...)
	run.Stdout, run.Stderr = &stdout, &stderr
	began := time.Now()
	if err := run.Start(); err != nil {
		return m, err
	}
	done := make(chan error)
	go func() { done <- run.Wait() }()
	for m.wall == 0 {
		select {
		case err = <-done:
			m.wall = time.Since(began)
		case <-time.After(100 * time.Millisecond):
			m.peakMB = max(m.peakMB, residentBytes(run.Process.Pid)/1e6)
		}
	}
	var r report.Report
	if err := errors.Join(err, json.Unmarshal(stdout.Bytes(), &r)); err != nil {
		return m, fmt.Errorf("checking %s: %w\n%s", target, err, &stderr)
	}
	m.cases = r.Targets[0].Stats.Cases
	for _, f := range r.Targets[0].Findings {
		if f.Severity != properties.Low {
			m.findings = append(m.findings, fmt.Sprint(f.ID, " ", f.Severity, " ", f.Kind, " ", f.Input))
		}
	}
	return m, nil
}

// residentBytes sums the memory of a process and of those that it has started. One that has just ended counts nothing.
func residentBytes(pid int) int {
	all, _ := procfs.AllProcs()
	sum := 0
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && (stat.PID == pid || stat.PPID == pid) {
			sum += stat.ResidentMemory()
		}
	}
	return sum
}

// printProfile shows the share of our processor time that each step of a case takes.
func printProfile(work, chart string) error {
	profile := filepath.Join(work, "cpu.pprof")
	if _, err := check(work, chart, "--cpuprofile", profile); err != nil {
		return err
	}
	const steps = `helm\.\(\*\w+\)\.Render$|Judge\)\.(decode|submit)$|explore\.Run$|gcBgMarkWorker$`
	top, err := exec.Command("go", "tool", "pprof", "-top", "-cum", "-show", steps, command(), profile).Output()
	for _, match := range regexp.MustCompile(`(?m)(\S+%)  (?:\S*/)?(\S+)$`).FindAllSubmatch(top, -1) {
		if !bytes.Contains(match[1], []byte("cum")) {
			fmt.Printf("  %7s in %s\n", match[1], match[2])
		}
	}
	return err
}
