package install_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/racer/racer/internal/input/install"
)

var chart = []string{"testdata/chart"}

func TestAChart(t *testing.T) {
	got, err := install.Read(chart, install.Options{Values: []string{"testdata/more,values.yaml"}, Set: []string{"workers=2"}})
	if err != nil {
		t.Fatal(err)
	}
	if o := got.Operator; o.Namespace != "widgets-system" || !slices.Equal(o.Args, []string{"--level=debug", "--workers=2", "--seen=0"}) {
		t.Errorf("got %+v", o)
	}
	if len(got.CRDs) != 1 || len(got.Objects) != 1 || got.Objects[0].GetName() != "widgets-system" {
		t.Errorf("got %d CRDs and %v, want one and the namespace", len(got.CRDs), got.Objects)
	}
}

func TestAChartsMistakesAreNamed(t *testing.T) {
	for want, options := range map[string]install.Options{
		"level is needed":             {Set: []string{"level=null"}},
		"gone.yaml: there is no such": {Values: []string{"gone.yaml"}},
	} {
		if _, err := install.Read(chart, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
