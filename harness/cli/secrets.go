package cli

import (
	"regexp"
	"slices"
	"strings"
)

const hidden = "<secret>"

// secretFlag matches the ways in which kubectl create secret takes a value, which may be too short to look for.
var secretFlag = regexp.MustCompile(`(--from-literal[= \x00]['"]?[\w.-]+=|--docker-password[= \x00])('[^'\x00]*'|"[^"\x00]*"|[^\s'"\x00]+)`)

// withoutSecrets masks the Secret values in a command of racer's that a report will show.
func (t *target) withoutSecrets(words []string) []string {
	start := slices.IndexFunc(words, func(word string) bool { return slices.Contains([]string{"--", "--setup", "--change"}, word) })
	if start < 0 {
		return words
	}
	return slices.Concat(words[:start], t.usersWords(words[start:]))
}

// usersWords masks them in words that the user wrote.
func (t *target) usersWords(words []string) []string {
	// A flag and its value may be two words.
	line := strings.Join(words, "\x00")
	if strings.Contains(strings.ReplaceAll(line, "\x00", " "), " secret ") {
		line = secretFlag.ReplaceAllString(line, "${1}"+hidden)
	}
	return t.secrets.Hide(strings.Split(line, "\x00")...)
}
