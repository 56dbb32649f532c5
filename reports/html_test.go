package reports_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/racer/racer/reports"
)

// What needs a browser is tested in the folder pagetest.

func TestLifelines(t *testing.T) {
	page := written(t, reportOf(violated("s", deletedReplacement())).WriteHTML)
	story, _, _ := strings.Cut(page, "</figure>")
	var got []string
	for _, cell := range regexp.MustCompile(`<td class="life c\d([a-z ]*)">(?:<i class="mark( \w+))?`).FindAllStringSubmatch(story, -1) {
		got = append(got, strings.TrimSpace(cell[1]+cell[2]))
	}
	// Each step has a cell for uid A and one for uid B.
	want := "before after seen, , before removed, , , after created, , before removed"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

func TestALargeStoryKeepsItsOwnObjectInView(t *testing.T) {
	f := deletedReplacement()
	f.Steps[0].Saw = nil
	for i := range 30 {
		f.Steps[0].Saw = append(f.Steps[0].Saw, reports.Sighting{Object: reports.Ref{Kind: "Pod", Name: fmt.Sprint(i)}, UID: fmt.Sprint("P", i)})
	}
	story, _, _ := strings.Cut(written(t, reportOf(violated("s", f)).WriteHTML), "</figure>")
	for _, want := range []string{"uid </span>A<", "uid </span>B<", "and 24 more, not drawn"} {
		if !strings.Contains(story, want) {
			t.Errorf("no %q in the story", want)
		}
	}
}

func TestTheGridShowsEveryCellAndGrowsWithThem(t *testing.T) {
	result := clean("s")
	for i := range 100 {
		cell := reports.Cell{Gap: fmt.Sprint("gap ", i), Move: fmt.Sprint("move ", i), Outcome: reports.Passed}
		result.Coverage.Grid = append(result.Coverage.Grid, cell)
	}
	result.Coverage.Grid = append([]reports.Cell{{Gap: "gap 9", Move: "move 9", Outcome: reports.Failed}}, result.Coverage.Grid...)
	page := written(t, reportOf(result).WriteHTML)
	passed, failed, blank := strings.Count(page, ">passed<"), strings.Count(page, ">failed<"), strings.Count(page, "<td></td>")
	if passed != 99 || failed != 1 || blank > 800 {
		t.Errorf("%d passed, %d failed, %d blank", passed, failed, blank)
	}
}

func TestDiffMarksWholeWords(t *testing.T) {
	for _, c := range [][3]string{
		{`["a","b"]`, `["a"]`, `<del>[&#34;a&#34;<mark>,&#34;b&#34;</mark>]</del>`},
		{`size=10`, `size=100`, `<ins>size=<mark>100</mark></ins>`},
		{`größe`, `grüße`, `<del><mark>größe</mark></del>`},
	} {
		f := deletedReplacement()
		f.Steps[3].Effects[0].Fields = []reports.FieldDiff{{Path: "p", Before: c[0], After: c[1]}}
		if !strings.Contains(written(t, reportOf(violated("s", f)).WriteHTML), c[2]) {
			t.Errorf("%s to %s: no %s", c[0], c[1], c[2])
		}
	}
}
