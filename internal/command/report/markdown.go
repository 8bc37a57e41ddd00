package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// markdownLimit keeps a report within the 65,536 characters of a comment on GitHub, with room for its end.
const markdownLimit = 56_000

var backticks = regexp.MustCompile("`+")

func longestTicks(text string) int {
	return len(slices.MaxFunc(append(backticks.FindAllString(text, -1), ""), func(a, b string) int { return len(a) - len(b) }))
}

// code returns a target's text as a span in which nothing is markup, a link or a mention.
func code(text string) string {
	text = Plain(clip(text, 2*longWidth))
	ticks := strings.Repeat("`", longestTicks(text)+1)
	return ticks + " " + text + " " + ticks
}

func fenced(text string) string {
	ticks := strings.Repeat("`", max(longestTicks(text)+1, 3))
	return ticks + "text\n" + strings.TrimSuffix(text, "\n") + "\n" + ticks + "\n"
}

// Markdown writes the report for a comment on a pull request, or a job's summary.
func Markdown(w io.Writer, r *Report, o Options) error {
	o.Color, o.Verbose, o.ErrorsApart = false, false, false
	verdict := &printer{Options: o}
	verdict.verdict(r)
	var out strings.Builder
	out.WriteString("## manifestfuzz\n\n" + strings.ReplaceAll(verdict.out.String(), "\n", "\n\n"))
	// section writes as many items as there is room for.
	section := func(heading string, items []string, limit int) {
		if len(items) > 0 {
			out.WriteString("### " + heading + "\n\n")
		}
		for i, item := range items {
			if out.Len()+len(item) > limit {
				fmt.Fprintf(&out, "\nand %d more, which the JSON report lists.\n", len(items)-i)
				break
			}
			out.WriteString(item)
		}
		out.WriteString(lo.Ternary(len(items) > 0, "\n", ""))
	}
	section("Could not be checked", lo.FilterMap(r.Targets, func(t Target, _ int) (string, bool) { return "- " + code(t.Problem()) + "\n", t.Error != "" }), markdownLimit/4)
	section("Findings", lo.Map(shown(r, o), func(f located, _ int) string {
		site := f.firstSite()
		return fmt.Sprintf("**%s** %s at %s\n\n%s\n", Plain(string(f.Severity)), code(string(f.Kind)), code(f.target.place(site)), fenced(story(f.target, f.Finding, site)))
	}), markdownLimit)
	section("Not checked", lo.Map(unchecked(r), func(u uncheckedGroup, _ int) string {
		return "- " + code(strings.Join(u.whats, ", ")) + ": " + code(u.why) + "\n"
	}), markdownLimit+8000)
	section("Skipped", lo.Map(r.Skipped, func(s Skipped, _ int) string { return "- " + code(s.Path) + ": " + code(s.Why) + "\n" }), markdownLimit+8000)
	_, err := io.WriteString(w, Inert(out.String()))
	return err
}
