// Package escape keeps users' text from steering a terminal, a CI runner or a shell.
package escape

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Hidden reports whether r is invisible, steers a terminal, reorders the text
// around it or is barred from XML.
func Hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) || r == 0xfffe || r == 0xffff
}

// Line returns text as one line, with hidden characters and broken UTF-8
// spelt as Go escapes.
func Line(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if Hidden(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// Lines is Line for text whose line breaks and tabs are meant.
func Lines(text string) []string {
	text = strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text)
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i := range lines {
		lines[i] = Line(lines[i])
	}
	return lines
}

// InLogs breaks up the two spellings of a command that CI runners obey
// when they meet it in a job's output.
func InLogs(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\x3a:`, 1)
	}
	return strings.ReplaceAll(line, "##[", `##\x5b`)
}

var (
	bareWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+:,./=-]*$`)
	// The name in NAME=value stays bare, or the shell would not see an assignment.
	assignment = regexp.MustCompile(`^[\w.-]+=`)
)

// ShellLine returns words as one line to show, which a POSIX shell splits into the same words.
func ShellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if bareWord.MatchString(word) {
			quoted[i] = word
			continue
		}
		name := assignment.FindString(word)
		quoted[i] = name + shownWord(word[len(name):])
	}
	return strings.Join(quoted, " ")
}

// ShellWord quotes a word for a script. It hides nothing, so it is not for showing.
func ShellWord(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// shownWord quotes a word, and spells in octal one that would not be safe to show.
func shownWord(word string) string {
	if Line(word) == word && !strings.Contains(word, "##[") {
		return ShellWord(word)
	}
	// The quote is spelt in octal too, so a shell without $'...' still sees one word.
	var out strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' || b == '[' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}
