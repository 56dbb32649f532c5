// Package renewedlease is the story of a lease that is renewed just before it is taken.
//
// A candidate reads a lease, finds it expired and patches itself in. If the holder
// renews in between, both believe that they lead. The fix is an optimistic lock.
// A holder that only stamps the time decides nothing, and needs none.
package renewedlease

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns the flawed candidate, the fixed one, and a heartbeat.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("unlocked", "takes a lease that had expired when it looked", takeExpired(), reports.LostWrite),
		scenario("locked", "takes an expired lease under an optimistic lock", takeExpired(client.MergeFromWithOptimisticLock{})),
		scenario("heartbeat", "stamps the present over any other time", heartbeat),
	}
}

const term = time.Minute

func scenario(name, description string, subject func(context.Context, *harness.Env) error, expect ...reports.Kind) harness.Scenario {
	expired := leader()
	expired.Spec = coordinationv1.LeaseSpec{HolderIdentity: new("first"), RenewTime: new(metav1.NewMicroTime(time.Date(2020, time.March, 1, 0, 0, 0, 0, time.UTC)))}
	return harness.Scenario{
		Name: "renewed-lease/" + name, Description: description, Expect: expect,
		Given: []client.Object{expired}, Subject: subject,
		OnlyMoves: []reports.MoveKind{reports.MoveEdit},
	}
}

func leader() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "leader"}}
}

func takeExpired(options ...client.MergeFromOption) func(context.Context, *harness.Env) error {
	return func(ctx context.Context, env *harness.Env) error {
		seen := leader()
		if err := env.Client.Get(ctx, client.ObjectKeyFromObject(seen), seen); err != nil {
			return client.IgnoreNotFound(err)
		}
		if renewed := seen.Spec.RenewTime; renewed != nil && time.Since(renewed.Time) < term {
			return nil
		}
		taken := seen.DeepCopy()
		taken.Spec.HolderIdentity, taken.Spec.RenewTime = new("second"), new(metav1.NowMicro())
		return env.Client.Patch(ctx, taken, client.MergeFromWithOptions(seen, options...))
	}
}

func heartbeat(ctx context.Context, env *harness.Env) error {
	seen := leader()
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(seen), seen); err != nil {
		return client.IgnoreNotFound(err)
	}
	stamped := seen.DeepCopy()
	stamped.Spec.RenewTime = new(metav1.NowMicro())
	return env.Client.Patch(ctx, stamped, client.MergeFrom(seen))
}
