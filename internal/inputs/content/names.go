package content

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/model"
)

var wordPattern = regexp.MustCompile(`[A-Z]+s\b|[A-Z]+[a-z0-9]*|[a-z0-9]+`)

// words splits extraEnvVars or extra_env_vars into lower-case words.
func words(name string) []string {
	list := wordPattern.FindAllString(name, -1)
	for i, word := range list {
		list[i] = strings.ToLower(word)
	}
	return list
}

// endings returns the ways in which a name ends, longest first: podlabels, labels.
func endings(name string) []string {
	list := words(name)
	for i := range list {
		list[i] = strings.Join(list[i:], "")
	}
	return list
}

func (s subject) endsIn(names ...string) bool {
	return slices.ContainsFunc(endings(s.path.LastKey()), func(end string) bool { return slices.Contains(names, end) })
}

// A stem makes names that no other input makes, so that the content of two
// inputs never clashes.
type stem struct {
	words  []string
	serial int
}

func (s subject) stem(serial int) stem {
	st := stem{serial: serial}
	if slices.Contains(s.path, every) {
		st.serial = s.serial + 2*serial
	}
	for _, step := range s.path {
		if key, ok := step.Key(); ok {
			st.words = append(st.words, words(key)...)
		} else if i, _ := step.Index(); i > 0 {
			st.words = append(st.words, fmt.Sprint(i))
		}
	}
	return st
}

// Templates add to names, and a port's name has 15 characters at most.
const nameLength, portNameLength = 26, 15

func (st stem) hash() uint32 { return crc32.ChecksumIEEE([]byte(strings.Join(st.words, "-"))) }

// label returns a DNS label. One that had to be cut gets a hash of the whole.
func (st stem) label(limit int) string {
	suffix := "-" + string(rune('a'+st.serial%26))
	text := strings.Join(st.words, "-")
	if text >= "a" && len(text+suffix) <= limit {
		return text + suffix
	}
	suffix = fmt.Sprintf("-%03x%s", st.hash()%0x1000, suffix)
	for i := range st.words {
		if text = strings.Join(st.words[i:], "-"); text >= "a" && len(text+suffix) <= limit {
			return text + suffix
		}
	}
	return "item" + suffix
}

func (st stem) name() string { return st.label(nameLength) }

func (st stem) variable() string { return strings.ToUpper(strings.ReplaceAll(st.name(), "-", "_")) }

func (st stem) port() int64 { return 10000 + int64(st.hash()%2500)*8 + int64(st.serial%8) }

// volume returns the name that the list of volumes beside a list of mounts gives its item.
func (st stem) volume() string {
	text := strings.Replace(strings.Join(st.words, "-"), "volume-mounts", "volumes", 1)
	return stem{words: strings.Split(text, "-"), serial: st.serial}.name()
}

// expand fills the placeholders of the table of shapes.
func (st stem) expand(text string) string {
	return strings.NewReplacer(
		"$name", st.name(), "$NAME", st.variable(), "$short", st.label(portNameLength), "$volume", st.volume(),
		"$port", fmt.Sprint(st.port()), "$nodeport", fmt.Sprint(30100+st.port()%2600), "$ip", fmt.Sprintf("192.0.2.%d", 1+st.port()%250),
	).Replace(text)
}

// newKey returns a key for a new entry of a map.
func (s subject) newKey(serial int) string {
	switch st := s.stem(serial); {
	case s.endsIn("env", "envs", "envvars", "environment", "variables"):
		return st.variable()
	case s.keyIsPort():
		return fmt.Sprint(st.port())
	case s.endsIn("port", "ports"):
		return st.label(portNameLength)
	default:
		return st.name()
	}
}

// keyIsPort reports whether a map's keys, and not its values, are printed as port numbers.
func (s subject) keyIsPort() bool {
	return s.has(model.Keyed) && slices.ContainsFunc(s.printedUnder(), func(keys model.Path) bool {
		return slices.Contains([]string{"port", "containerPort"}, keys.LastKey()) && !slices.Contains(s.item(0).Keys, keys.String())
	})
}

// wrap returns a collection of one new item.
func (s subject) wrap(kind model.Type, serial int, item any) any {
	if kind == model.Map {
		return map[string]any{s.newKey(serial): item}
	}
	return []any{item}
}
