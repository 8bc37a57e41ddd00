package crd

import (
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
)

// number returns the nth number from a bound. Without bounds, it counts from zero or from one.
func number(s *schema, upper bool, n int) any {
	step := 1.0
	if s.Type == "number" {
		step = 0.5
		if s.Minimum != nil && s.Maximum != nil && *s.Maximum > *s.Minimum {
			step = min(step, (*s.Maximum-*s.Minimum)/4)
		}
	}
	if s.MultipleOf != nil && *s.MultipleOf > 0 {
		step = *s.MultipleOf
	}
	bound, exclusive, inward := 0.0, upper, 1.0
	switch {
	case s.Maximum != nil && (upper || s.Minimum == nil):
		bound, exclusive, inward = *s.Maximum, s.ExclusiveMaximum, -1
	case s.Minimum != nil:
		bound, exclusive = *s.Minimum, s.ExclusiveMinimum
	}
	// Beyond this, JSON's readers disagree about whole numbers.
	const safe = 1 << 53
	value := min(max(bound, -safe), safe)
	if s.Type != "number" || s.MultipleOf != nil {
		value = inward * math.Ceil(inward*value/step) * step
	}
	if exclusive && value == bound {
		n++
	}
	if value += inward * float64(n) * step; value == math.Trunc(value) {
		return int64(value)
	}
	return value
}

// formats holds a value of each format that the server validates and definitions use.
var formats = map[string]string{
	"byte": "c2hvcA==", "date": "2030-01-02", "date-time": "2030-01-02T03:04:05Z", "datetime": "2030-01-02T03:04:05Z",
	"duration": "1h", "email": "shop@example.com", "hostname": "example.com", "uri": "https://example.com/",
	"ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "cidr": "192.0.2.0/24", "mac": "02:00:00:00:00:01",
	"uuid": "3f9a1c07-5b2e-4d6f-8a10-7c9e2b4d6f80", "uuid4": "3f9a1c07-5b2e-4d6f-8a10-7c9e2b4d6f80",
}

// text returns the nth text of a schema, or a near miss if it finds none.
func text(s *schema, upper bool, n int) string {
	if value, ok := formats[s.Format]; ok {
		return value
	}
	const longest = 4096
	least, most := 0, longest
	if s.MinLength != nil {
		least = int(min(max(*s.MinLength, 0), longest))
	}
	if s.MaxLength != nil {
		most = int(min(max(*s.MaxLength, 0), longest))
	}
	length := min(max(least, 4), most)
	if upper && s.MaxLength != nil {
		length = most
	}
	word := strings.Repeat(string(rune('a'+n%26)), length)
	pattern, err := regexp.Compile(s.Pattern)
	if err != nil || pattern.MatchString(word) {
		return word
	}
	const draws = 64
	matching, parameters := gen.RegexMatch(s.Pattern), gopter.DefaultGenParameters().CloneWithSeed(int64(n))
	for draw := range draws {
		value, ok := matching(parameters.WithSize(2 + draw%8*min(1+least/4, 8))).Retrieve()
		drawn, _ := value.(string)
		if size := utf8.RuneCountInString(drawn); ok && size >= least && size <= most && !strings.ContainsFunc(drawn, isUnprintable) {
			return drawn
		}
	}
	return word
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }
