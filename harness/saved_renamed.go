package harness

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/racer/racer/reports"
)

// folderOfTest matches the folder of a scenario that took its test's name, and captures the test function.
var folderOfTest = regexp.MustCompile(`^(?:Test|Fuzz)\w*`)

// strandedNotes names the folders of traces beside this one whose test function
// is no longer in the package. Nothing replays those, and a test with no traces may
// be their owner under a new name. A renamed subtest or scenario cannot be told from one
// that has yet to run.
func (s savedTraces) strandedNotes() []string {
	if own, _ := s.paths(); s.dir == "" || len(own) > 0 {
		return nil
	}
	root := filepath.Dir(s.dir)
	entries, _ := os.ReadDir(root)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !folderOfTest.MatchString(entry.Name()) })
	if len(entries) == 0 {
		return nil
	}
	functions := testFunctions()
	var notes []string
	for _, entry := range entries {
		test, other := folderOfTest.FindString(entry.Name()), savedTraces{dir: filepath.Join(root, entry.Name())}
		if len(functions) > 0 && !slices.Contains(functions, test) && other.savedBy(test) {
			notes = append(notes, fmt.Sprintf(
				"no test replays the traces in %s, since %s is gone. If this test is its successor, rename that folder to %s.", other.dir, test, s.dir))
		}
	}
	return notes
}

// savedBy tells a test's folder from that of a scenario whose own name starts with "Test".
func (s savedTraces) savedBy(test string) bool {
	paths, _ := s.paths()
	if len(paths) == 0 {
		return false
	}
	trace, err := reports.LoadTrace(paths[0])
	return err == nil && slices.ContainsFunc(trace.Finding.Replay, func(word string) bool { return strings.HasPrefix(word, "^"+test+"$") })
}

// testFunctions returns the functions of the test files in the working folder, which under go test is the package's.
func testFunctions() []string {
	var names []string
	paths, _ := filepath.Glob("*_test.go")
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil
		}
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				names = append(names, function.Name.Name)
			}
		}
	}
	return names
}
