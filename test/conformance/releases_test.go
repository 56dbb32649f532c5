package conformance

import (
	"net/http"
	"regexp"

	"k8s.io/apimachinery/pkg/util/version"
)

// changedRules lists the rules of built-in kinds that changed in a release. The
// fake's own tests check each on both sides of its release.
var changedRules = []struct {
	release, kind string
	// shown matches the part of a line of probe in which the rule shows.
	shown *regexp.Regexp
}{
	{"1.36", "Service", regexp.MustCompile(`^name 1a: .*`)},
	{"1.37", "HorizontalPodAutoscaler", regexp.MustCompile(`generation=\S+`)},
	{"1.37", "CSINode", regexp.MustCompile(`^status, with metadata: .*`)},
}

func (s *server) release() *version.Version {
	release, err := version.ParseMajorMinor(text(s.send(http.MethodGet, "/version", nil).Body, "gitVersion"))
	check(s.t, err)
	return release
}

// withoutChangedRules takes out of a probe's lines each rule that only one of the two servers' releases has.
func (p pair) withoutChangedRules(kind string, lines []string) []string {
	for _, rule := range changedRules {
		since := version.MustParseMajorMinor(rule.release)
		if rule.kind != kind || p.real.release().AtLeast(since) == p.fake.release().AtLeast(since) {
			continue
		}
		for i, line := range lines {
			lines[i] = rule.shown.ReplaceAllString(line, "")
		}
	}
	return lines
}
