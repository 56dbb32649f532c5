package search

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	"github.com/racer/racer/internal/terms"
)

func TestEveryPartOfADepartureIsStoredAndIsInItsKey(t *testing.T) {
	web, keys := mt.Ref("web"), map[string]bool{}
	all := []model.Departure{
		{}, {Move: model.Move{Kind: terms.MoveEdit}}, {Move: model.Move{Target: web}}, {Move: model.Move{Name: "x"}}, {Move: model.Move{Path: "x"}},
		{Move: model.Move{Value: kube.JSON("x")}}, {Move: model.Move{Count: 1}}, {Move: model.Move{Variant: "x"}},
	}
	for _, gap := range []model.Gap{{}, {Object: web}, {Subresource: "status"}, {Selector: "a=b"}, {DryRun: true}, {Occurrence: 2}, {Subject: "peer"}} {
		gap.Verb = terms.Get
		all = append(all, model.Departure{Gap: gap})
	}
	for _, departure := range all {
		keys[model.Schedule{departure}.Key()] = true
	}
	if diff := cmp.Diff(model.Schedule(all), scheduleOf(storedSchedule(all))); diff != "" || len(keys) != len(all) {
		t.Errorf("%d departures have %d keys\n%s", len(all), len(keys), diff)
	}
}
