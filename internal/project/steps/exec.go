package steps

import (
	"regexp"
	"strings"
)

// Answer is what a command in a pod does.
type Answer struct {
	// Match is a regular expression, to be found in the command's words joined by spaces.
	Match    string `json:"match"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exitCode"`
}

// Answers are tried in order.
type Answers []Answer

// To is success with no output, unless one of them matches the command.
func (all Answers) To(command []string) Answer {
	for _, answer := range all {
		if matches, _ := regexp.MatchString(answer.Match, strings.Join(command, " ")); matches {
			return answer
		}
	}
	return Answer{}
}
