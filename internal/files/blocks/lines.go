package blocks

import "strings"

// cut returns the first entry of a mapping, or the first item of a list, that starts at an indent.
func cut(text string, indent int, inList bool) (string, bool) {
	if first := text[min(indent, len(text)):]; inList && !isItem(first) || !inList && !startsKey(first) {
		return "", false
	}
	end := 0
	for line := range strings.Lines(text) {
		depth, blank := measure(line)
		switch {
		case end == 0 || blank || depth > indent:
		case depth < indent:
			return "", false
		// The list under a key may start at the key's own indent.
		case inList || !isItem(line[depth:]):
			return text[:end], true
		}
		end += len(line)
	}
	return text, true
}

// skipComments returns the text from its first line with content, and that line's indent.
func skipComments(text string) (string, int) {
	for line := range strings.Lines(text) {
		if depth, blank := measure(line); !blank {
			return text, depth
		}
		text = text[len(line):]
	}
	return "", 0
}

// measure returns a line's indent, and whether it is empty or a comment.
func measure(line string) (indent int, blank bool) {
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	return indent, indent == len(line) || line[indent] == '\n' || line[indent] == '#'
}

func isItem(text string) bool {
	return text == "-" || strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "-\n")
}

// startsKey leaves out anchors, tags, merges, flow collections and document markers.
func startsKey(text string) bool {
	return text != "" && (text[0] == '"' || text[0] == '\'' || isAlphanumeric(rune(text[0])))
}

func isWord(text string) bool {
	return text != "" && isAlphanumeric(rune(text[0])) && !strings.ContainsFunc(text, func(r rune) bool {
		return !isAlphanumeric(r) && !strings.ContainsRune("./_-", r)
	})
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
