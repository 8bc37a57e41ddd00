// Package blocks decodes a YAML document one block at a time, and remembers each.
//
// Two renderings differ in a line or two. Cutting a document at its indentation
// leaves only those lines to the real decoder. Whatever could make a block mean
// something else in its place than by itself, such as an alias or a quote that
// spans blocks, makes the cut fail, and the caller decodes the whole text.
package blocks

import (
	"hash/maphash"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/manifestfuzz/manifestfuzz/internal/memo"
)

const (
	budget = 8 << 20
	// maxDepth reaches below an environment variable in a CronJob.
	maxDepth = 12
)

// A Decoder is safe for concurrent use. The values that it returns share their parts.
type Decoder struct {
	decode func(string) (any, error)
	// known holds the blocks by a digest, since each line lies in the text of all the blocks above it.
	known *memo.Cache[uint64, block]
	seed  maphash.Seed
}

// A block is one entry of a mapping, or one item of a list.
type block struct {
	key   string
	value any
	// size is roughly its memory, without that of the smaller blocks which it shares.
	size int
}

// shell returns the size of a map or a list whose parts are blocks.
func shell(value any) int {
	items, _ := value.([]any)
	fields, _ := value.(map[string]any)
	return 16*len(items) + 40*max(len(fields), 8)
}

// New returns a decoder that leaves each smallest block to decode, which must refuse duplicate keys.
func New(decode func(string) (any, error)) *Decoder {
	return &Decoder{decode: decode, known: memo.New[uint64, block](budget), seed: maphash.MakeSeed()}
}

// Mapping returns what decode would return for the whole text, or false if it cannot tell.
func (d *Decoder) Mapping(text string) (map[string]any, bool) {
	if !ordinary(text) {
		return nil, false
	}
	body, indent := skipComments(text)
	if body == "" || indent != 0 {
		return nil, false
	}
	return d.mapping(body, 0, 0)
}

// ordinary reports whether the text has no character that YAML refuses, or takes for a line break.
func ordinary(text string) bool {
	for i := range len(text) {
		if c := text[i]; c >= 0x7f {
			return utf8.ValidString(text) && !strings.ContainsFunc(text[i:], func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
		} else if c < ' ' && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

func (d *Decoder) mapping(text string, indent, depth int) (map[string]any, bool) {
	fields := map[string]any{}
	for text != "" {
		piece, ok := cut(text, indent, false)
		if !ok {
			return nil, false
		}
		entry, ok := d.block(piece, indent, depth, d.entry)
		if _, twice := fields[entry.key]; !ok || twice {
			return nil, false
		}
		fields[entry.key], text = entry.value, text[len(piece):]
	}
	return fields, true
}

func (d *Decoder) list(text string, indent, depth int) ([]any, bool) {
	var items []any
	for text != "" {
		piece, ok := cut(text, indent, true)
		if !ok {
			return nil, false
		}
		item, ok := d.block(piece, indent, depth, d.item)
		if !ok {
			return nil, false
		}
		items, text = append(items, item.value), text[len(piece):]
	}
	return items[:len(items):len(items)], true
}

func (d *Decoder) block(text string, indent, depth int, read func(string, int, int) (block, bool)) (block, bool) {
	digest := maphash.String(d.seed, text)
	b, ok := d.known.Get(digest)
	if !ok {
		if b, ok = read(text, indent, depth+1); ok {
			d.known.Put(digest, b, b.size)
		}
	}
	return b, ok
}

func (d *Decoder) entry(text string, indent, depth int) (block, bool) {
	head, rest, _ := strings.Cut(text, "\n")
	body, inner := skipComments(rest)
	// A definition's schema is huge and deep, and takes no inputs.
	if key, opens := strings.CutSuffix(strings.TrimRight(head[indent:], " "), ":"); opens && isWord(key) && body != "" && depth < maxDepth && key != "openAPIV3Schema" {
		if value, ok := d.nested(body, inner, depth); ok {
			// YAML reads keys such as on and 010 as something else.
			named, ok := d.block(head, indent, depth, d.entry)
			return block{named.key, value, shell(value)}, ok
		}
	}
	decoded, err := d.decode(text)
	fields, _ := decoded.(map[string]any)
	for key, value := range fields {
		return block{key, value, len(text)}, err == nil && len(fields) == 1
	}
	return block{}, false
}

func (d *Decoder) nested(text string, indent, depth int) (any, bool) {
	if isItem(text[indent:]) {
		return d.list(text, indent, depth)
	}
	return d.mapping(text, indent, depth)
}

func (d *Decoder) item(text string, indent, depth int) (block, bool) {
	head, _, _ := strings.Cut(text[indent+1:], "\n")
	if key, _, isEntry := strings.Cut(head+" ", ": "); isEntry && isWord(strings.TrimPrefix(key, " ")) && depth < maxDepth {
		if fields, ok := d.mapping(text[:indent]+" "+text[indent+1:], indent+2, depth); ok {
			return block{value: fields, size: shell(fields)}, true
		}
	}
	decoded, err := d.decode(text)
	items, _ := decoded.([]any)
	if err != nil || len(items) != 1 {
		return block{}, false
	}
	return block{value: items[0], size: len(text)}, true
}
