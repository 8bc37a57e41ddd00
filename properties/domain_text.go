package properties

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// punctuationRunes repeats the space, which gives : and # their meaning in YAML.
	punctuationRunes = "      !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	lineRunes        = lowerRunes + "ABEXZ" + punctuationRunes + "éß日🙂"
	// longestText keeps objects far below the server's limits on size.
	longestText = 4096
)

// The domains of text that a program in a container reads.
var (
	// Passwords are any printable line, and the bare numbers that people give for one.
	Passwords = Domain{&domain{
		name: "password", text: isLine, whole: &wholeRange{1, exactWhole}, alphabet: lineRunes, longest: 72,
		common:   valueList("red #7 teapot", "12345678", "*Xk3!v9+", "#Winter24", `k7"q\Zp`, "it's-4me", 12345678),
		rare:     valueList("no", "null", ">", "a: b", "0123", " padded ", "pässwörd"),
		harmless: markerWords,
	}}

	// Identifiers name an account, a tenant, a user or a build. Many are all digits.
	Identifiers = Domain{&domain{
		name: "identifier", text: identifierPattern.MatchString, whole: &wholeRange{1, exactWhole},
		alphabet: mixedRunes + digitRunes + digitRunes + "-_.@", longest: 64,
		common:   valueList("0042", "482913", "123456789012", 482913, int64(123456789012)),
		rare:     valueList("no", "1234e56", "bot+ci@example.com", "12345678901234567890"),
		harmless: markerWords,
	}}

	// Arguments are the items of a command line.
	Arguments = Domain{&domain{
		name: "argument", text: isLines, alphabet: lineRunes, longest: 200,
		common:   valueList("--config=kind: Pod", "--log-level=debug", "30", `--labels={"team":"a"}`, "--note=build #2"),
		rare:     valueList("true", "*", "-", "--name=it's", `--match=\d+`, "set -e\nexec app"),
		harmless: valueList("--zqvexa", "--xkwomb"),
	}}

	// EnvValues are the values of environment variables of any purpose.
	EnvValues = Domain{&domain{
		name: "env-value", text: isLines, alphabet: lineRunes, longest: 200,
		common:   valueList("true", "8080", `{"level":"debug"}`, "*", "-Xmx1g -Dmode=fast"),
		rare:     valueList("null", "0123", "a: b", "build #2", "it's", `C:\new`, "one\ntwo"),
		harmless: markerWords,
	}}

	// Files are text of several lines: configuration, scripts, certificates.
	Files = Domain{&domain{
		name: "file", text: isLines, alphabet: lineRunes + "\n\n\n\n\t", longest: 400,
		common:   valueList("listen 8080\nworkers 4", "# settings\nserver:\n  name: \"shop\"\n\n  port: 8080"),
		rare:     valueList("a: 1\n---\nb: 2", "  indented\nflush", "all:\n\tmake", "it's\nC:\\new", "last line\n"),
		harmless: markerWords,
	}}

	// Text is one line for people to read: a note, a description, a display name.
	Text = Domain{&domain{
		name: "text", text: isLine, alphabet: lineRunes, longest: 200,
		common:   valueList("owner: night shift", "release bot #2", "[staging] shop", "Ana's team", `the "blue" site`, "R&D Zürich"),
		rare:     valueList("2024", "no", "null", "*new*", `a\b`, " padded "),
		harmless: markerWords,
	}}

	// Words stand in for text of unknown purpose, so nothing awkward is common.
	Words = Domain{&domain{
		name: "word", text: isLine, alphabet: mixedRunes + "-_.", longest: 40,
		common:   valueList("other"),
		rare:     valueList("111", "no", "a: b", "a #b", `a"b`),
		harmless: markerWords,
	}}
)

var identifierPattern = regexp.MustCompile(`^[A-Za-z\d][\w.@+-]{0,63}$`)

func isLine(s string) bool { return s != "" && !strings.ContainsAny(s, "\n\t") && isLines(s) }

func isLines(s string) bool {
	return len(s) <= longestText && utf8.ValidString(s) && !strings.ContainsFunc(s, isUnprintable)
}

func isUnprintable(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
