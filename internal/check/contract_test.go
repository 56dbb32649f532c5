package check_test

import (
	"errors"
	"testing"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func TestProtections(t *testing.T) {
	whole, field := kube.Selector{Name: "web"}, kube.Selector{Name: "web", Fields: []fieldpath.Path{mt.Path("data.size")}}
	family := mt.Given(mt.Object("Namespace/default"), mt.Object("owner"), mt.Object("web", size("small"), mt.OwnedBy("owner")))
	protecting := func(selector kube.Selector, run ...mt.Act) race {
		return race{Given: family, Run: run, Scenario: model.Scenario{Protect: kube.Selectors{selector}}}
	}
	collect := mt.By(terms.Collector, mt.Delete("web"))
	judgeAll(t, map[string]row{
		"deleted":                        {protecting(whole, prune), "protected web"},
		"changed":                        {protecting(whole, resize("web", "large")), "protected web"},
		"changed and changed back":       {protecting(field, resize("web", "large"), resize("web", "small")), "protected web, protected web"},
		"through its owner":              {protecting(whole, mt.Delete("owner"), collect), "protected web"},
		"through its namespace":          {protecting(whole, mt.Delete("Namespace/default"), collect), "protected web"},
		"the rival deleted the owner":    {protecting(whole, mt.RivalDeletes("owner"), collect), ""},
		"the rival changed it":           {protecting(whole, mt.RivalEdits("web", size("large"))), ""},
		"written as it is":               {protecting(whole, resize("web", "small")), ""},
		"another field":                  {protecting(field, mt.Patch("web", ours)), ""},
		"a field does not keep it alive": {protecting(field, prune), ""},
		"the subject only lets the owner go": {protecting(whole,
			mt.Patch("owner", mt.Finalizers("a.example/hold")), mt.RivalDeletes("owner"), mt.Patch("owner", mt.Finalizers()), collect), ""},
	})
}

func TestStrangers(t *testing.T) {
	strict := model.Scenario{ProtectStrangers: true}
	squat := mt.Rival(terms.MoveCreate, mt.Create("new"))
	judgeAll(t, map[string]row{
		"what the rival made":               {race{Run: script{squat, resize("new", "large")}}, "stranger new"},
		"only read":                         {race{Run: script{squat, mt.Get("new")}}, ""},
		"a given object":                    {race{Run: script{prune}}, ""},
		"a given object, if so declared":    {race{Run: script{prune}, Scenario: strict}, "stranger web"},
		"its own":                           {race{Run: script{mt.Create("new"), mt.Delete("new")}, Scenario: strict}, ""},
		"a copy of its own":                 {race{Run: script{mt.Create("new"), mt.RivalRecreates("new"), resize("new", "large")}, Scenario: strict}, ""},
		"the kind that a controller serves": {race{Run: script{squat, resize("new", "large")}, Scenario: model.Scenario{Subjects: []model.Subject{{For: kube.ConfigMapKind}}}}, ""},
	})
}

func TestChecks(t *testing.T) {
	kept := model.Scenario{Checks: []model.Check{{Name: "kept", Holds: func(h *model.History) error {
		if h.Current(mt.Ref("web")) == nil {
			return errors.New("it is gone")
		}
		return nil
	}}}}
	judgeAll(t, map[string]row{
		"holds":                      {race{Run: script{read}, Scenario: kept}, ""},
		"fails as its control does":  {race{Run: script{prune}, Undisturbed: script{prune}, Scenario: kept}, "check kept"},
		"is not asked after a panic": {race{Run: script{prune, mt.Ends(model.Panicked)}, Scenario: kept}, "ending"},
	})
}
