package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

const (
	// maxComplaint is how much of the program's standard error a report shows.
	maxComplaint = 2 << 10
	// pipeGrace is how long a child of the program may hold its output open.
	pipeGrace = time.Second
)

func (p *pipeline) run(caller context.Context, c call) (string, error) {
	if len(c.files) > 0 {
		dir, err := os.MkdirTemp("", "manifestfuzz-values-")
		if err != nil {
			return "", err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		if err := c.writeFiles(dir); err != nil {
			return "", err
		}
	}
	ctx, stop := context.WithTimeout(caller, p.Timeout)
	defer stop()
	stdout, stderr := &capped{limit: p.MaxOutput, full: stop}, &capped{limit: maxComplaint, full: func() {}}
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.Dir, stdout, stderr, pipeGrace
	cmd.Env = append(cmd.Environ(), c.env...)
	endWithChildren(cmd)
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("start %s: %w", c.args[0], err)
	}
	err := cmd.Wait()

	var exit *exec.ExitError
	switch {
	case errors.Is(err, exec.ErrWaitDelay):
		_ = cmd.Cancel() // A child is still there, and the output may not be whole.
		return "", fmt.Errorf("%s left a process behind that holds its output open", c.args[0])
	case caller.Err() != nil:
		return "", caller.Err()
	case stdout.over:
		err = fmt.Errorf("%s printed more than %d bytes", c.args[0], p.MaxOutput)
	case err == nil:
		return string(stdout.data), nil
	case ctx.Err() != nil:
		err = fmt.Errorf("%s did not finish within %s", c.args[0], p.Timeout)
	case !errors.As(err, &exit):
		return "", fmt.Errorf("run %s: %w", c.args[0], err)
	default:
		err = fmt.Errorf("%s: %w", c.args[0], err)
		if complaint := strings.TrimSpace(strings.ToValidUTF8(string(stderr.data), "")); complaint != "" {
			err = fmt.Errorf("%w: %s", err, complaint)
		}
		if exit.ExitCode() == p.RefusalStatus {
			return "", pipelines.Refuse("%w", err)
		}
	}
	return "", &pipelines.Error{Stage: pipelines.StageRender, Err: err}
}

// writeFiles puts the values files in a folder, and their paths in the call.
func (c call) writeFiles(dir string) error {
	for name, text := range c.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	for _, words := range [][]string{c.args, c.env} {
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, fileMark, dir)
		}
	}
	return nil
}

// capped keeps the first bytes that are written to it, and calls full on any more.
type capped struct {
	data  []byte
	limit int
	full  func()
	over  bool
}

func (c *capped) Write(data []byte) (int, error) {
	room := min(len(data), c.limit-len(c.data))
	c.data = append(c.data, data[:room]...)
	if room < len(data) {
		c.over = true
		c.full()
	}
	return len(data), nil
}
