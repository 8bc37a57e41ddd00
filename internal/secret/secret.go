// Package secret keeps the values that a user gave out of what is printed and stored.
//
// Every such value is a secret until it is shown to be none: the target's own
// files or Kubernetes' vocabulary have it too, or it is too short to be one.
package secret

import (
	"cmp"
	"fmt"
	"index/suffixarray"
	"math"
	"net/url"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

const (
	// The shortest text and the shortest number that can be a secret. Five digits make a port.
	shortestText, shortestNumber = 3, 6
	// shortestPart is the length from which a part of a secret is one too. Templates
	// cut and split values, and so do messages.
	shortestPart = 8
)

// A Guard knows the secrets of one target. The nil Guard knows none. It is safe for concurrent use.
type Guard struct {
	secrets []secret
	public  string
	// parts indexes the secrets' texts, which end at ends.
	parts *suffixarray.Index
	ends  []int
}

type secret struct {
	model.Given
	// spellings are in lower case.
	spellings []string
	// telling is true if the value's name says that it is a secret.
	telling bool
}

var (
	secretName = regexp.MustCompile(`(?i)pass(word|wd|phrase)?($|[^a-z])|pwd|token|secret|credential|(api|access|private)[-_]?key|(^|[^a-z])pin($|[^a-z])`)
	// These name a secret, and hold none.
	pointerName = regexp.MustCompile(`(?i)existing|(name|ref|file|path|passwordkey|secrets)\W*$`)
)

// IsTelling reports whether a name says that its value is a secret.
func IsTelling(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	return secretName.MatchString(last) && !pointerName.MatchString(last)
}

// New returns the guard of the given values, or nil if none is a secret. public is
// text that anyone may see.
func New(given []model.Given, public string) *Guard {
	if len(given) == 0 {
		return nil
	}
	g := &Guard{public: lower(public)}
	var texts []byte
	for _, value := range given {
		s := secret{Given: value, telling: IsTelling(value.Input) || value.Input == "" && IsTelling(value.Place)}
		if s.spellings = g.spellings(s); len(s.spellings) > 0 {
			texts = append(append(texts, s.spellings[0]...), 0)
			g.secrets, g.ends = append(g.secrets, s), append(g.ends, len(texts))
		}
	}
	if len(g.secrets) == 0 {
		return nil
	}
	g.parts = suffixarray.New(texts)
	return g
}

// spellings returns the ways in which a secret is written, the plain one first.
func (g *Guard) spellings(s secret) []string {
	var all []string
	switch value := s.Value.(type) {
	case string:
		// An annotation takes its switch in quotes.
		if value == "true" || value == "false" {
			return nil
		}
		escaped, _ := model.JSON(value)
		all = append([]string{
			strings.TrimSpace(value), escaped[1 : len(escaped)-1], strings.ReplaceAll(value, "'", "''"), url.QueryEscape(value), url.PathEscape(value),
		}, strings.Split(value, "\n")...)
	case int64, float64:
		float, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
		if all = []string{cmp.Or(s.Spelling, printed(value)), printed(value), fmt.Sprint(float)}; !s.telling && (len(all[0]) < shortestNumber || math.Abs(float) < 1) {
			return nil
		}
	default:
		return nil
	}
	all = lo.Uniq(lo.Map(all, func(text string, _ int) string { return lower(strings.TrimSpace(text)) }))
	isSecret := func(text string, i int) bool {
		// A weak password is a secret still.
		return len(text) >= shortestText && (s.telling && i == 0 || !strings.Contains(g.public, text))
	}
	if !isSecret(all[0], 0) {
		return nil
	}
	return lo.Filter(all, isSecret)
}

// at returns the secret whose plain text holds an offset of the index.
func (g *Guard) at(offset int) *secret { return &g.secrets[sort.SearchInts(g.ends, offset+1)] }

func printed(value any) string {
	if float, ok := value.(float64); ok {
		return strconv.FormatFloat(float, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// lower keeps each byte in its place.
func lower(text string) string {
	data := []byte(text)
	for i, c := range data {
		if 'A' <= c && c <= 'Z' {
			data[i] += 'a' - 'A'
		}
	}
	return string(data)
}
