package reports_test

import (
	"strings"
	"testing"

	"github.com/racer/racer/reports"
)

func TestJUnitGolden(t *testing.T) { golden(t, "junit.xml", written(t, sample().WriteJUnit)) }

func TestAnnotationsGolden(t *testing.T) {
	golden(t, "annotations.txt", written(t, sample().WriteAnnotations))
}

func TestAnnotationWithoutADamagingCall(t *testing.T) {
	f := deletedReplacement()
	f.Damaging, f.Steps = 0, f.Steps[:3]
	report := reportOf(violated("s", f))
	if got := written(t, report.WriteAnnotations); !strings.HasPrefix(got, "::error file=internal/prune.go,line=31,title=") {
		t.Errorf("want the subject's last call, got %s", got)
	}
	f.Steps[0].Source = nil
	if got := written(t, report.WriteAnnotations); !strings.HasPrefix(got, "::error title=") {
		t.Errorf("want no place, got %s", got)
	}
	f.Kind, f.Baselined = reports.Leaked, true
	if got := written(t, reportOf(violated("s", f)).WriteAnnotations); got != "" {
		t.Errorf("a finding of the baseline is annotated: %s", got)
	}
}
