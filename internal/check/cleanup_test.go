package check_test

import (
	"testing"

	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func TestWhatTheSubjectLetsTheCollectorTakeIsJudgedAsItWas(t *testing.T) {
	family := mt.Given(mt.Object("owner"), mt.Object("web", size("small"), mt.OwnedBy("owner")))
	collect, letGo, drain := mt.By(terms.Collector, mt.Delete("web")), mt.Delete("owner"), resize("web", "none")
	byUser := mt.By(terms.User, letGo)
	judgeAll(t, map[string]row{
		"a write was skipped":        {race{Given: family, Run: script{letGo, collect}, Undisturbed: script{drain, letGo, collect}}, "skipped web"},
		"a delete was skipped":       {race{Given: family, Run: script{letGo, collect}, Undisturbed: script{mt.Delete("web"), letGo}}, "skipped web"},
		"nothing was skipped":        {race{Given: family, Run: script{drain, letGo, collect}, Undisturbed: script{drain, letGo, collect}}, ""},
		"another's write is missing": {race{Given: family, Run: script{letGo, collect}, Undisturbed: script{mt.By(terms.Workloads, drain), letGo, collect}}, ""},
		"nobody waited for it":       {race{Given: family, Run: script{byUser, collect}, Undisturbed: script{byUser, drain, collect}}, ""},
	})
}
