package given

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/check"
	"github.com/manifestfuzz/manifestfuzz/internal/memo"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// Below keys of the user's own choice, no list of inputs says what the target offers. A trial does:
// the value changes nothing where it stands, and would with one of the target's words for a key.

// A respelling is a block, and the name under which it would have an effect.
type respelling struct{ block, meant string }

// The bounds on a key that is respelt, and on the words that are tried for it.
const shortestKey, mostEdits, mostWords = 4, 2, 3

// respell returns that of a value, or the zero one.
func respell(ctx context.Context, p *check.Pass, g pipelines.Given) (respelling, error) {
	return check.State[memo.Once[string, respelling]](p).Do(g.Input, func() (respelling, error) {
		path, _ := pipelines.ParsePath(g.Input)
		for i, step := range path {
			key, _ := step.Key()
			words, block := wordsLike(p, key), path[:i+1].String()
			for _, word := range words {
				meant := path[:i].Key(word)
				if works, err := worksAs(ctx, p, g, path[:i+1], meant); err != nil || works {
					return respelling{block, meant.String()}, err
				}
			}
		}
		return respelling{}, nil
	})
}

// worksAs reports whether a value that does nothing in its block has an effect in the meant one. Values
// that do not render show no effect, so there the whole block must make them render.
func worksAs(ctx context.Context, p *check.Pass, g pipelines.Given, block, meant pipelines.Path) (bool, error) {
	moved := func(g pipelines.Given) string {
		path, _ := pipelines.ParsePath(g.Input)
		return slices.Concat(meant, path[len(block):]).String()
	}
	written := writtenBelow(p, block.String())
	if p.Defaults.Failure() != nil {
		values := lo.SliceToMap(written, func(g pipelines.Given) (string, any) { return moved(g), g.Value })
		r, err := p.Render(ctx, pipelines.Request{Values: values})
		return err == nil && r.Failure() == nil, err
	}
	if effect, err := anyEffect(ctx, p, written...); err != nil || effect {
		return false, err
	}
	return p.HasEffect(ctx, pipelines.Request{}, moved(g), append([]any{g.Value}, check.Others(g.Value)...)...)
}

// wordsLike returns the target's words that are nearest to a key, unless that is one of them.
func wordsLike(p *check.Pass, key string) []string {
	if len(key) < shortestKey || strings.ContainsFunc(key, endsWord) {
		return nil
	}
	words, _ := check.State[memo.Once[struct{}, map[string]bool]](p).Do(struct{}{}, func() (map[string]bool, error) {
		words := map[string]bool{}
		for word := range strings.FieldsFuncSeq(p.Description.OwnText, endsWord) {
			words[word] = true
		}
		return words, nil
	})
	if words[key] {
		return nil
	}
	edits := func(word string) int { return levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(word)) }
	near := lo.Filter(lo.Keys(words), func(word string, _ int) bool {
		return len(word) >= shortestKey && max(len(word)-len(key), len(key)-len(word)) <= mostEdits && edits(word) <= mostEdits
	})
	// A value's key starts in lower case, which sorts last.
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(edits(a)-edits(b), strings.Compare(b, a)) })
	return near[:min(len(near), mostWords)]
}

func endsWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
