package cli

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/racer/racer/reports"
)

const (
	hidden = "<secret>"
	// shortestSecret keeps a value such as "1" from being masked in every path.
	shortestSecret = 4
)

// secretFlag matches the ways in which kubectl create secret takes a value.
var secretFlag = regexp.MustCompile(`(--from-literal[= \x00]['"]?[\w.-]+=|--docker-password[= \x00])('[^'\x00]*'|"[^"\x00]*"|[^\s'"\x00]+)`)

// usersWords matches where the set-up or the command begins.
var usersWords = regexp.MustCompile(`\x00--(setup)?\x00`)

// withoutSecrets masks the Secret values in the words of a command that a report will show.
func withoutSecrets(words []string, finding *reports.Finding) []string {
	// A flag and its value may be two words.
	line := strings.Join(words, "\x00")
	masked := line
	if strings.Contains(strings.ReplaceAll(line, "\x00", " "), " secret ") {
		masked = secretFlag.ReplaceAllString(line, "${1}"+hidden)
	}
	if start := usersWords.FindStringIndex(masked); start != nil {
		for _, value := range secretValues(finding.Case) {
			masked = masked[:start[1]] + strings.ReplaceAll(masked[start[1]:], value, hidden)
		}
	}
	return strings.Split(masked, "\x00")
}

// secretValues returns the values of the case's Secrets, plain and encoded, the longest first.
func secretValues(c *reports.Case) []string {
	if c == nil {
		return nil
	}
	var values []string
	for _, object := range c.Given {
		var secret corev1.Secret
		if json.Unmarshal(object, &secret) != nil || secret.Kind != "Secret" {
			continue
		}
		for _, value := range secret.Data {
			if len(value) >= shortestSecret {
				values = append(values, string(value), base64.StdEncoding.EncodeToString(value))
			}
		}
		for _, value := range secret.StringData {
			if len(value) >= shortestSecret {
				values = append(values, value, base64.StdEncoding.EncodeToString([]byte(value)))
			}
		}
	}
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}
