package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// measured is one run of check, with the server's start.
type measured struct {
	wall          time.Duration
	peakMB, cases int
	// findings holds the id and severity of those at medium or above.
	findings []string
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func check(work, chart string, flags ...string) (m measured, err error) {
	var stdout, stderr bytes.Buffer
	args := []string{"check", chart, "--format=json", "--fail-on=never", "--corpus", filepath.Join(work, "corpus")}
	run := exec.Command(command(), append(args, flags...)...)
	run.Stdout, run.Stderr = &stdout, &stderr
	began := time.Now()
	if err := run.Start(); err != nil {
		return m, err
	}
	done := make(chan error)
	go func() { done <- run.Wait() }()
	// The usage that Wait reports would include the server's memory.
	for m.wall == 0 {
		select {
		case err = <-done:
			m.wall = time.Since(began)
		case <-time.After(20 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", run.Process.Pid))
			if match := highWaterMark.FindSubmatch(status); match != nil {
				kilobytes, _ := strconv.Atoi(string(match[1]))
				m.peakMB = kilobytes * 1024 / 1e6
			}
		}
	}
	var r report.Report
	if err := errors.Join(err, json.Unmarshal(stdout.Bytes(), &r)); err != nil {
		return m, fmt.Errorf("checking %s: %w\n%s", chart, err, &stderr)
	}
	m.cases = r.Targets[0].Stats.Cases
	for _, f := range r.Targets[0].Findings {
		if f.Severity != properties.Low {
			m.findings = append(m.findings, f.ID+" "+string(f.Severity))
		}
	}
	slices.Sort(m.findings)
	return m, nil
}

// umbrella returns a chart that holds another one under several aliases.
func umbrella(work, chart string, copies int) (string, error) {
	description, err := helm.Chart(chart).Describe()
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(work, "")
	if err != nil {
		return "", err
	}
	text := "apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies:\n"
	for i := range copies {
		text += fmt.Sprintf("  - {name: %q, version: '>=0.0.0-0', alias: copy%d}\n", description.Name, i)
	}
	return dir, errors.Join(os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte(text), 0o644),
		os.CopyFS(filepath.Join(dir, "charts", description.Name), os.DirFS(chart)))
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
