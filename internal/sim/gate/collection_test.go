package gate_test

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	mt "github.com/racer/racer/internal/model/modeltest"
	st "github.com/racer/racer/internal/sim/simtest"
	"github.com/racer/racer/internal/terms"
)

func TestADeleteOfACollectionTakesWhatItsListHeld(t *testing.T) {
	old := mt.Set("metadata.labels.age", "old")
	rig := st.New(t, model.Scenario{Subjects: st.Function(func(ctx context.Context, c *model.Clients) error {
		return c.Live.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace("default"), client.MatchingLabels{"age": "old"})
	})}, mt.Object("a", old), mt.Object("b", old), mt.Object("kept"))
	gap := rig.Run().Steps[0].Gap
	for _, c := range []struct {
		move model.Move
		left []kube.Ref
	}{
		{model.Move{Kind: terms.MoveDisown, Target: mt.Ref("a"), Path: "metadata.labels.age"}, []kube.Ref{mt.Ref("a"), mt.Ref("kept")}},
		{model.Move{Kind: terms.MoveDisown, Target: mt.Ref("a"), Path: "metadata.labels.age", Variant: model.AfterList}, []kube.Ref{mt.Ref("kept")}},
		{model.Move{Kind: terms.MoveDelete, Target: mt.Ref("a"), Variant: model.AfterList}, []kube.Ref{mt.Ref("kept")}},
		{model.Move{Kind: terms.MoveEdit, Target: mt.Ref("kept"), Path: "metadata.labels.age", Value: kube.JSON("old"), Variant: model.AfterList}, []kube.Ref{mt.Ref("kept")}},
	} {
		run := rig.Run(model.Departure{Gap: gap, Move: c.move})
		if left := run.Existing(func(kube.Ref) bool { return true }); !slices.Equal(left, c.left) || run.Attempts[0].Err != nil {
			t.Errorf("%s left %v, with %v", c.move, left, run.Attempts[0].Err)
		}
	}
}
