package properties

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"
)

// FromText returns the legal value that is nearest to any text, or nil if the
// domain has no values. Legal text comes back as it is, and the spelling of a
// legal number or boolean as that value. Native fuzzing uses it to turn mutated
// bytes into inputs.
func (d Domain) FromText(text string) any {
	values := d.listedValues()
	if len(values) == 0 {
		return nil
	}
	if !d.numeric && d.Legal(text) {
		return text
	}
	for _, value := range values {
		if fmt.Sprint(value) == text {
			return value
		}
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && d.Legal(n) {
		return n
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && d.Legal(f) {
		return f
	}
	if d.text != nil && !d.numeric {
		if repaired := d.repair(text); repaired != "" {
			return repaired
		}
	}
	if n, ok := wholeIn(text); ok && d.whole != nil {
		return min(max(n, d.whole.low), d.whole.high)
	}
	return values[crc32.ChecksumIEEE([]byte(text))%uint32(len(values))]
}

// wholeIn reads the first digits of a text that fit into an int64, skipping all else.
func wholeIn(text string) (int64, bool) {
	digits := strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, text)
	n, err := strconv.ParseInt(digits[:min(len(digits), 18)], 10, 64)
	return n, err == nil
}

// repair returns legal text that keeps most of the given text, or "".
func (d Domain) repair(text string) string {
	runes := []rune(strings.Map(d.nearestRune, strings.ToValidUTF8(text, "")))
	longest := d.longest
	if longest == 0 {
		longest = 200
	}
	runes = runes[:min(len(runes), longest)]
	if d.text(string(runes)) {
		return string(runes)
	}
	// Names take punctuation only singly, and between letters or digits.
	var spaced []rune
	for _, r := range runes {
		if isAlphanumeric(r) || len(spaced) > 0 && isAlphanumeric(spaced[len(spaced)-1]) {
			spaced = append(spaced, r)
		}
	}
	best := ""
	for _, candidate := range [][]rune{runes, spaced} {
		for end := len(candidate); end > len(best); end-- {
			if prefix := string(candidate[:end]); d.text(prefix) {
				best = prefix
			}
		}
	}
	return best
}

func (d Domain) nearestRune(r rune) rune {
	switch {
	case strings.ContainsRune(d.alphabet, r):
		return r
	case strings.ContainsRune(d.alphabet, unicode.ToLower(r)) && !d.text("a"+string(r)):
		return unicode.ToLower(r)
	case d.alphabet == "" && unicode.IsPrint(r), d.alphabet != "" && d.text("a"+string(r)+"a"):
		return r
	}
	return -1
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
