package run

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// heartbeat is the time between plain lines about one target.
const heartbeat = 30 * time.Second

// longRun is the time after which a check tells of each finding as it comes.
const longRun = 20 * time.Second

// progress tells of long work: with a bar on a terminal, and otherwise with a
// few plain lines. A failure to write is no reason to stop.
type progress struct {
	out      io.Writer
	terminal bool

	mu      sync.Mutex
	title   string
	bar     *progressbar.ProgressBar
	step    string
	printed time.Time
}

// say prints a line that stays.
func (p *progress) say(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
	p.print(fmt.Sprintf(format, args...))
}

func (p *progress) found(f properties.Finding) {
	p.say("Found %s[%s] with %s", f.Severity, f.Kind, report.Witness(f.Input, f.Value))
}

// begin names the work that the next updates are about.
func (p *progress) begin(title string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
	if p.title = title; !p.terminal {
		p.print(title)
	}
}

func (p *progress) update(step string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.terminal {
		if time.Since(p.printed) >= heartbeat {
			p.print(fmt.Sprintf("%s: %s, %d done", p.title, step, done))
		}
		return
	}
	if total <= 0 {
		total = -1
	}
	if p.bar == nil || step != p.step || total > 0 && p.bar.GetMax() != total {
		p.clear()
		p.step, p.bar = step, progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(report.Plain(p.title+": "+step)),
			progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(done)
}

// end takes the bar off the screen.
func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

func (p *progress) print(line string) {
	_, _ = fmt.Fprintln(p.out, report.Plain(line))
	p.printed = time.Now()
}
