package fix

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A cure is a kind of edit. Those of one line are applied in this order, each
// to the result of those before.
type cure int

const (
	passZero cure = iota
	convertNumber
	indent
	escape
	unquote
	quote
)

var rewrites = map[cure]func(spot, subject) []change{
	passZero: passings, convertNumber: conversions, indent: indentings, escape: escapings, unquote: unquotings, quote: quotings,
}

func cureFor(f properties.Finding, site properties.Site) (cure, bool) {
	_, gotText := site.Got.(string)
	switch f.Cause {
	case properties.CauseZeroAsUnset:
		return passZero, f.Value != nil
	case properties.CauseNumberFormat:
		return convertNumber, true
	case properties.CauseUnindented:
		return indent, true
	case properties.CauseLayout:
		return indent, f.Kind == properties.ParseError && strings.Contains(site.Source, "toYaml")
	case properties.CauseSubstituted:
		return escape, true
	case properties.CauseWrongType:
		if gotText {
			return unquote, true
		}
		return quote, true
	case properties.CauseEngine:
		// Only for a container's own variable does the refusal offer the escaped form.
		return escape, strings.Contains(f.Message, "$${")
	default:
		return quote, f.Cause == properties.CauseUnquoted
	}
}

// A claim is a site that an edit must mend.
type claim struct {
	finding properties.Finding
	site    properties.Site
}

// needs returns the other inputs with which the site shows.
func (c claim) needs() pipelines.Values {
	if c.site.Needs != nil {
		return c.site.Needs
	}
	return c.finding.Needs
}

func (c claim) same(other claim) bool {
	return c.finding.ID == other.finding.ID && c.site.Object == other.site.Object && c.site.Field == other.site.Field
}

// A mend is the search for one edit. It tries one rewrite after another.
type mend struct {
	place
	cure    cure
	dialect dialect
	// ordinal picks the action among those of the line. Below zero, the line's value is meant.
	ordinal int
	subject subject
	claims  []claim
	// follows holds the mends whose edits made this one necessary.
	follows []*mend

	choice, choices int
	// failure says why the first rewrite was turned down.
	failure string
}

func (m *mend) active() bool { return m.choice < m.choices }

// locate returns the mend's spot in a text of its file.
func (m *mend) locate(text string) (template, spot, bool) {
	line := m.in(text)
	at := line.start + len(strings.TrimRight(line.of(text), " \t`")) - 1
	next := line.start
	for n := 0; n <= m.ordinal || m.ordinal < 0; n++ {
		i := strings.Index(text[next:line.end], m.dialect.opener())
		if i < 0 {
			break
		}
		at, next = next+i, next+i+len(m.dialect.opener())
	}
	t, offset, ok := templateAt(m.file, text, max(at, line.start))
	if !ok {
		return t, spot{}, false
	}
	return t, newSpot(t.text, m.dialect, offset), true
}

// options returns the texts that the file can become.
func (m *mend) options(text string) []string {
	t, s, ok := m.locate(text)
	if !ok {
		return nil
	}
	var texts []string
	for _, c := range rewrites[m.cure](s, m.subject) {
		if encoded, ok := t.encode(c.apply(t.text)); ok {
			if edited := (change{t.span, encoded}).apply(text); strings.Count(edited, "\n") == strings.Count(text, "\n") {
				texts = append(texts, edited)
			}
		}
	}
	return texts
}

// sameJob reports whether two mends would make one edit in this text.
func (m *mend) sameJob(other *mend, text string) bool {
	if m.place != other.place || m.cure != other.cure {
		return false
	}
	if m.cure == passZero || m.cure == convertNumber {
		return slices.Equal(m.options(text)[:min(m.choices, 1)], other.options(text)[:min(other.choices, 1)])
	}
	return slices.Equal(m.options(text), other.options(text))
}

// A draft is the target with some edits made.
type draft struct {
	// texts holds the files that differ from those on disk.
	texts map[string]string
	// authors holds the mends that changed each line.
	authors map[place][]*mend
}

func (d draft) same(other draft) bool { return other.texts != nil && maps.Equal(d.texts, other.texts) }

func (f *fixer) draft(mends []*mend) draft {
	d := draft{map[string]string{}, map[place][]*mend{}}
	// From the right, since an edit may join the actions that follow it.
	for _, m := range slices.SortedStableFunc(slices.Values(mends), func(a, b *mend) int {
		return cmp.Or(cmp.Compare(a.cure, b.cure), cmp.Compare(b.ordinal, a.ordinal))
	}) {
		text := cmp.Or(d.texts[m.file], f.source(m.file).text)
		if options := m.options(text); m.choice < len(options) {
			d.texts[m.file] = options[m.choice]
			for _, edit := range editsOf(m.file, text, options[m.choice]) {
				at := place{m.file, edit.Line}
				d.authors[at] = append(d.authors[at], m)
			}
		}
	}
	return d
}

func (f *fixer) active() []*mend {
	return slices.DeleteFunc(slices.Clone(f.mends), func(m *mend) bool { return !m.active() })
}

func (f *fixer) source(name string) source {
	if _, ok := f.sources[name]; !ok {
		f.sources[name] = readSource(f.Target, name)
	}
	return f.sources[name]
}

// mendFor returns the mend that is in charge of a site of a draft, or nil if no
// edit cures its cause. The mend is new unless it is among the fixer's.
func (f *fixer) mendFor(c claim, d draft) *mend {
	cure, ok := cureFor(c.finding, c.site)
	if !ok || c.site.Line == 0 {
		return nil
	}
	m := &mend{place: placeOf(c.site), cure: cure, dialect: f.dialect, subject: f.subjectOf(c)}
	if own, ok := f.goDialects[m.place]; ok {
		m.dialect = own
	}
	original := f.source(m.file)
	m.ordinal = ordinalOf(c.site, cmp.Or(d.texts[m.file], original.text), m.dialect)
	if original.closed != nil {
		m.failure = original.closed.Error()
	} else if m.choices = len(m.options(original.text)); m.choices == 0 {
		m.failure = "no known edit fits the line"
	}
	// An edit moves the actions of its line, but the field stays the same.
	i := slices.IndexFunc(f.mends, func(old *mend) bool {
		return old.place == m.place && old.cure == cure && old.active() && slices.ContainsFunc(old.claims, c.same)
	})
	if i < 0 || d.authors[m.place] == nil {
		i = slices.IndexFunc(f.mends, func(old *mend) bool { return old.sameJob(m, original.text) })
	}
	if i >= 0 {
		return f.mends[i]
	}
	return m
}

func (f *fixer) subjectOf(c claim) subject {
	sub := subject{name: c.finding.Input, witness: c.finding.Value, want: c.site.Want}
	if c.finding.Cause == properties.CauseEngine {
		sub.want = c.finding.Message
	}
	input, _ := inputNamed(f.description, sub.name)
	_, sub.usuallyText = input.Default.(string)
	return sub
}

// reject moves a mend on to its next rewrite, and drops those that only followed from it.
func (f *fixer) reject(m *mend, reason string) {
	m.choice++
	m.failure = cmp.Or(m.failure, reason)
	f.mends = slices.DeleteFunc(f.mends, func(other *mend) bool { return slices.Contains(other.follows, m) })
	f.revisions++
}

// A review takes in the sites that a draft still shows.
type review struct {
	*fixer
	draft draft
	// seen holds the mends that were added or rejected, which the draft says no more about.
	seen map[*mend]bool
}

func (f *fixer) review(d draft) review { return review{f, d, map[*mend]bool{}} }

// take gives a site to a new mend, or rejects the edit that should have mended
// it. It reports false if there is no edit left to try.
func (r review) take(c claim, follows []*mend) bool {
	m := r.mendFor(c, r.draft)
	if m == nil {
		return false
	}
	if !slices.ContainsFunc(m.claims, c.same) {
		m.claims = append(m.claims, c)
	}
	switch {
	case r.seen[m]:
		return true
	case !slices.Contains(r.mends, m):
		if m.follows, r.mends = follows, append(r.mends, m); !m.active() {
			return false
		}
		r.revisions++
	case !m.active():
		return false
	default:
		r.reject(m, "the fault remains for "+witness(c.finding))
	}
	r.seen[m] = true
	return true
}
