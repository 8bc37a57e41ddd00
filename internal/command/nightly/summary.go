package nightly

import (
	"fmt"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/command/report"
)

// Summary tells the outcomes in Markdown. What comes from a target is indented as code, and so stays text.
func Summary(outcomes []Outcome) string {
	var body strings.Builder
	say := func(format string, arguments ...any) {
		for line := range strings.Lines(report.PlainLines(fmt.Sprintf(format, arguments...))) {
			body.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	found, broken, states := 0, 0, map[string]int{}
	for _, o := range outcomes {
		verdict := "ok"
		if o.Broke != nil {
			verdict, broken = "HARNESS", broken+1
		}
		if o.Found() {
			verdict, found = "FINDING", found+1
		}
		say("%-8s %s: %s", verdict, o.Name, report.Count(o.Inputs, "input"))
		for _, c := range o.Changes {
			states[c.State]++
			say("         %-8s %s", c.State, c.What)
		}
		if o.Broke != nil {
			say("         %v", o.Broke)
		}
	}
	return fmt.Sprintf("## Nightly fuzzing\n\n%s: %d with findings, %d with a fault of the harness.\nSince the last run: %d new, %d known, %d fixed.\n\n%s",
		report.Count(len(outcomes), "target"), found, broken, states[report.New], states[report.Known], states[fixed], &body)
}
