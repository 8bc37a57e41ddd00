// Package aliases tells how much YAML grows when its aliases are expanded,
// without expanding them. The common parser bounds only the number of nodes, and
// not their size. Kustomize's bounds neither.
package aliases

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	// mostBytes is the text that aliases may add.
	mostBytes = 16 << 20
	// Aliases may add freeNodes, and nodesPerNode for each node that is written out.
	freeNodes    = 50_000
	nodesPerNode = 4
)

// ErrExcessive is wrapped by every error of this package.
var ErrExcessive = errors.New("excessive aliasing")

// A size is in floating point, so that it cannot overflow.
type size struct{ nodes, bytes float64 }

func (s *size) add(other size) { s.nodes, s.bytes = s.nodes+other.nodes, s.bytes+other.bytes }

// A Meter sums up several texts, for a reader that bounds nothing itself.
type Meter struct{ written, added size }

// Add fails once the texts so far grow too much.
func (m *Meter) Add(text string) error {
	m.measure(text)
	if limit := freeNodes + nodesPerNode*m.written.nodes; m.added.nodes > limit {
		return fmt.Errorf("%w: YAML aliases add more than %.0f nodes", ErrExcessive, limit)
	}
	return m.checkBytes()
}

// Check fails if a text's aliases add too many bytes. It leaves the nodes to the parser.
func Check(text string) error {
	var m Meter
	m.measure(text)
	return m.checkBytes()
}

func (m *Meter) checkBytes() error {
	if m.added.bytes > mostBytes {
		return fmt.Errorf("%w: YAML aliases add more than %d MiB", ErrExcessive, mostBytes>>20)
	}
	return nil
}

// measure passes over what is not YAML, which is for the real reader to report.
func (m *Meter) measure(text string) {
	if !mayHaveAlias(text) {
		return
	}
	// Readers cut at the separators first, so a broken document hides no later one.
	for piece := range strings.SplitSeq(text, "\n---") {
		for decoder := yaml.NewDecoder(strings.NewReader(piece)); ; {
			var document yaml.Node
			if decoder.Decode(&document) != nil {
				break
			}
			m.expand(&document, map[*yaml.Node]size{})
		}
	}
}

// expand returns a node's whole size. An anchor comes before its aliases, so
// anchored lacks only one that is not yet closed: one that holds itself.
func (m *Meter) expand(node *yaml.Node, anchored map[*yaml.Node]size) size {
	if node.Kind == yaml.AliasNode {
		target, closed := anchored[node.Alias]
		if !closed {
			target = size{nodes: math.Inf(1)}
		}
		m.added.add(target)
		return target
	}
	whole := size{1, float64(len(node.Value))}
	m.written.add(whole)
	for _, child := range node.Content {
		whole.add(m.expand(child, anchored))
	}
	if node.Anchor != "" {
		anchored[node] = whole
	}
	return whole
}

var name = regexp.MustCompile(`^[\w-]+`)

// mayHaveAlias spares nearly all texts the parse. One with a zero byte may be UTF-16.
func mayHaveAlias(text string) bool {
	if !strings.Contains(text, "&") || !strings.Contains(text, "*") {
		return false
	}
	anchors := map[string]bool{}
	for _, after := range strings.Split(text, "&")[1:] {
		anchors[name.FindString(after)] = true
	}
	delete(anchors, "")
	return strings.Contains(text, "\x00") ||
		slices.ContainsFunc(strings.Split(text, "*")[1:], func(after string) bool { return anchors[name.FindString(after)] })
}
