package controlplane

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheRefusalLogGivesEachNewRefusalOnce(t *testing.T) {
	const (
		refused  = `{"verb":"delete","user":{"username":"u"},"objectRef":{"resource":"pods","name":"p"},"responseStatus":{"code":422,"message":"no"}}` + "\n"
		conflict = `{"verb":"delete","objectRef":{"resource":"pods"},"responseStatus":{"code":409}}` + "\n"
		accepted = `{"verb":"delete","objectRef":{"resource":"pods"},"responseStatus":{"code":200}}` + "\n"
	)
	p := &Plane{auditLog: filepath.Join(t.TempDir(), "audit.log")}
	file := must(os.Create(p.auditLog))(t)
	defer file.Close()
	must(file.WriteString(refused + refused[:20]))(t)
	log := must(p.OpenRefusalLog())(t)
	defer log.Close()

	for i, step := range []struct {
		written string
		want    int
	}{{"", 0}, {refused[20:] + conflict + accepted, 0}, {refused + refused[:30], 1}, {refused[30:], 1}, {"", 0}} {
		must(file.WriteString(step.written))(t)
		got := must(log.Next())(t)
		if len(got) != step.want || len(got) > 0 && (got[0].User != "u" || got[0].Name != "p" || got[0].Message != "no") {
			t.Errorf("read %d: got %+v, want %d refusals", i+1, got, step.want)
		}
	}
}
