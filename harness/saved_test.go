package harness_test

import (
	"os"
	"strings"
	"testing"

	"github.com/racer/racer/harness"
)

func TestAFolderOfTracesThatCannotBeReadFailsTheTest(t *testing.T) {
	t.Chdir(t.TempDir())
	// Unlike a folder without permissions, this stops root too.
	if err := os.WriteFile("prune", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantWords(t, checked(t, pruning(byVersion), harness.WithTraceDir(".")), "saved traces cannot be replayed", "prune")
}

// renamedTest is a test under another name.
type renamedTest struct {
	spy
	name string
}

func (r *renamedTest) Name() string { return r.name }

func TestTheTracesOfARenamedTestGetANote(t *testing.T) {
	t.Chdir(t.TempDir())
	notesOf := func(test string, scenario harness.Scenario, functions ...string) string {
		source := "package p\nfunc " + strings.Join(functions, "() {}\nfunc ") + "() {}\n"
		if err := os.WriteFile("p_test.go", []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		return strings.Join(harness.Check(&renamedTest{spy{T: t}, test}, scenario).Notes, "\n")
	}
	flawed, mended := pruning(byUID), pruning(byVersion)
	flawed.Name, mended.Name = "", ""
	notesOf("TestOld", flawed, "TestOld")
	flawed.Name = "TestingGround"
	notesOf("TestOld", flawed, "TestOld")

	if notes := notesOf("TestSibling", mended, "TestOld", "TestSibling"); strings.Contains(notes, "testdata") {
		t.Errorf("while their test exists: %s", notes)
	}
	notes := notesOf("TestNew", mended, "TestNew")
	wantWords(t, notes, "testdata/racer/TestOld", "rename that folder to testdata/racer/TestNew")
	if strings.Contains(notes, "TestingGround") {
		t.Errorf("a scenario with a name of its own is taken for a test: %s", notes)
	}
}
