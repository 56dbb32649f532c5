package check

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/reports"
)

// A binary's timers cannot be seen, so racer has to wait for them.
func TestWhatABinarysTimerMendsIsNoFinding(t *testing.T) {
	t.Parallel()
	racer := buildRacer(t)
	kubectl, err := controlplane.FindBinary("kubectl")
	must(t, err)
	var cases sync.WaitGroup
	for every, status := range map[string]int{"55": 0, "3600": 1} {
		// They mostly sleep, so they need not count against the limit on parallel tests.
		cases.Go(func() {
			t.Run("every "+every+" s", func(t *testing.T) {
				p := project{racer: racer, dir: t.TempDir()}
				must(t, os.CopyFS(p.dir, os.DirFS("testdata/timer")))
				p.edit(t, "racer.yaml", "SECONDS", strconv.Quote(every))
				p.edit(t, "racer.yaml", "FOLDERS", strconv.Quote(filepath.Dir(kubectl)+":/usr/bin:/bin"))
				// A sandbox would hide kubectl.
				if result := p.result(t, status, "check", "--unisolated"); status == 1 {
					wantOne(t, result, reports.NotWoken, "ConfigMap default/kept")
				}
			})
		})
	}
	cases.Wait()
}
