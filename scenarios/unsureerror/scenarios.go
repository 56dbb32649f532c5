// Package unsureerror is the story of an error that does not say whether the write was stored.
//
// A tool creates a probe and removes it again. It knows that a create which got
// a 504 may have been stored, and cleans up then too. But the same holds for a 500,
// a broken connection and its own deadline. The fix is to clean up after any error.
package unsureerror

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// Scenarios returns a tool that overlooks each such error, and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("trusts-500", "takes a 500 to mean that nothing was stored", apierrors.IsInternalError, reports.Leaked),
		scenario("trusts-connection", "takes a broken connection to mean that", isBrokenConnection, reports.Leaked),
		scenario("trusts-deadline", "takes its own deadline to mean that", isDeadline, reports.Leaked),
		scenario("trusts-none", "cleans up after any error", func(error) bool { return false }),
	}
}

// notStored reports whether the tool takes an error to mean that there is nothing to clean up.
type notStored func(error) bool

func scenario(name, description string, trusted notStored, expect ...reports.Kind) harness.Scenario {
	return harness.Scenario{
		Name: "unsure-error/" + name, Description: description, Expect: expect,
		Subject: trusted.probe, Faults: true, OnlyMoves: []reports.MoveKind{reports.MoveLostReply},
	}
}

func isDeadline(err error) bool { return errors.Is(err, context.DeadlineExceeded) }

func isBrokenConnection(err error) bool {
	var answer apierrors.APIStatus
	return err != nil && !errors.As(err, &answer) && !isDeadline(err)
}

// probe asks only whether the server takes a write, so a failed create is an answer and no error.
func (trusted notStored) probe(ctx context.Context, env *harness.Env) error {
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "probe"}}
	if err := env.Client.Create(ctx, probe); trusted(err) {
		return nil
	}
	return client.IgnoreNotFound(env.Client.Delete(ctx, probe))
}
