package envsubst

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

// A guess gives a value to the variables whose name ends in one of some words,
// or that fill a field whose key does.
type guess struct {
	ending *regexp.Regexp
	value  string
}

func guessFor(words, value string) guess {
	return guess{regexp.MustCompile(`(?:^|_)(?:` + words + `)$`), value}
}

var guesses = []guess{
	guessFor(`replicas|count|parallelism|completions|weight|cpus|cores|sockets|threads|(?:min|max)_size`, "1"),
	guessFor(`port`, "8080"),
	guessFor(`seconds|threshold|[gm]i?b|[gm]i_b|disk_size|volume_size|run_as_user|run_as_group|fs_group`, "30"),
	guessFor(`enabled?|disabled?|insecure|suspend|paused|enable_.*`, "false"),
	guessFor(`memory|storage|size_limit`, "1Gi"),
	guessFor(`cpu`, "100m"),
	guessFor(`interval|timeout|duration`, "5m"),
	guessFor(`schedule`, "0 3 * * *"),
	guessFor(`pull_policy`, "IfNotPresent"),
	guessFor(`protocol`, "TCP"),
	guessFor(`service_type`, "ClusterIP"),
	guessFor(`access_modes?`, "ReadWriteOnce"),
	guessFor(`version|tag`, "v1.30.0"),
	guessFor(`cidrs?|cidr_blocks?|source_ranges`, "10.0.0.0/16"),
	guessFor(`ips?|i_ps|address|addr`, "192.0.2.10"),
	guessFor(`url|uri`, "https://example.com"),
	guessFor(`hosts?|hostnames?|domain|fqdn|registry`, "example.com"),
	guessFor(`email`, "admin@example.com"),
	guessFor(`path|dir`, "/data"),
	guessFor(`image`, "example.com/app"),
	guessFor(`namespace`, "default"),
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notPlain  = regexp.MustCompile(`[^a-z0-9]+`)
)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))
}

// guess returns a harmless value that should be valid wherever the variable stands.
func (v *variable) guess() string {
	// A word of its own keeps two objects that differ in their variables apart.
	words := strings.Fields(notPlain.ReplaceAllString(snakeCase(v.name), " "))
	word := strings.Join(append([]string{"my"}, words[max(0, len(words)-4):]...), "-")
	var names []string
	for _, u := range v.uses {
		if len(u.field) == 0 {
			continue
		}
		if top, _ := u.field[0].Key(); u.kind == "Secret" && top == "data" || top == "binaryData" || u.field.LastKey() == "caBundle" {
			return base64.StdEncoding.EncodeToString([]byte(word))
		}
		if key := u.field.LastKey(); u.whole && (key == "id" || key == "uuid") {
			return uuid.NewSHA1(uuid.Nil, []byte(v.name)).String()
		}
		if u.whole {
			names = append(names, snakeCase(u.field.LastKey()))
		}
	}
	for _, name := range append(names, snakeCase(v.name)) {
		for _, g := range guesses {
			if g.ending.MatchString(name) && v.fits(g.value) {
				return g.value
			}
		}
	}
	return word
}

var (
	typedText = regexp.MustCompile(`^(?:\d+|false)$`)
	plainText = regexp.MustCompile(`^[-a-z0-9.]+$`)
)

// fits keeps a made-up value from being the cause of a failure: a number where
// only text goes, or a path in a name.
func (v *variable) fits(value string) bool {
	for _, u := range v.uses {
		field := u.field.Field()
		inMetadata := strings.Contains(field, "metadata.")
		onlyText := inMetadata || strings.HasPrefix(field, "data") || strings.HasPrefix(field, "stringData") ||
			u.field.LastKey() == "value" && strings.Contains(field, "env[") || u.scripted()
		if u.bare && onlyText && typedText.MatchString(value) || inMetadata && !strings.Contains(field, "annotations") && !plainText.MatchString(value) {
			return false
		}
	}
	return true
}
