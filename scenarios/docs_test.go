package scenarios_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func read(path string) string {
	GinkgoHelper()
	data, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(data)
}

// captures returns what the pattern's first group matches, each time.
func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

var _ = Describe("The track record", func() {
	const path = "../docs/track-record.md"

	It("has a row for each story of the catalog, with the findings that it expects", func() {
		page := read(path)
		var stories []string
		for _, scenario := range catalog {
			story, _, _ := strings.Cut(scenario.Name, "/")
			stories = append(stories, story)
			rows := captures("(?m)^(.*) `racer (?:run|fuzz) "+story+"` \\|$", page)
			Expect(rows).To(HaveLen(1), "the rows for %s", story)
			for _, kind := range scenario.Expect {
				Expect(rows[0]).To(ContainSubstring("`"+string(kind)+"`"), "the findings of %s", scenario.Name)
			}
		}
		Expect(captures("`racer (?:run|fuzz) ([a-z-]+)`", page)).To(HaveEach(BeElementOf(stories)))
	})

	It("has a row for each project of the upstream module", func() {
		// That module cannot be imported here, so its names are read from its source.
		files, err := filepath.Glob("upstream/*.go")
		Expect(err).NotTo(HaveOccurred())
		var projects []string
		for _, file := range files {
			projects = append(projects, captures(`named\("([a-z-]+)/`, read(file))...)
		}
		slices.Sort(projects)
		Expect(captures("`racer-upstream run ([a-z-]+)`", read(path))).To(ConsistOf(slices.Compact(projects)))
	})

	It("names scenario files that exist", func() {
		files := captures(`(examples/\S+\.yaml)`, read(path))
		Expect(files).NotTo(BeEmpty())
		for _, file := range files {
			Expect(filepath.Join("..", file)).To(BeARegularFile())
		}
	})
})

var _ = Describe("The guide to safe writes", func() {
	const (
		path         = "../docs/safe-writes.md"
		scenarioName = "`([a-z0-9-]+/[a-z0-9-]+)`"
	)

	It("cites flawed subjects where a rule is broken, and fixed ones everywhere else", func() {
		page := read(path)
		broken := captures(scenarioName, strings.Join(captures(`(?m)^\|[^|\n]+\|([^|\n]+)\|[^|\n]+\|$`, page), " "))
		Expect(broken).NotTo(BeEmpty())
		for _, name := range captures(scenarioName, page) {
			Expect(len(named(name).Expect) > 0).To(Equal(slices.Contains(broken, name)), "whether %s is flawed", name)
		}
	})
})
