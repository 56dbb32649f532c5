package deletionguard

import (
	"fmt"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// neverAnswered holds if no call of the subject gets that status.
func neverAnswered(name string, status int) harness.Invariant {
	return harness.Invariant{Name: name, Holds: func(run *harness.Run) error {
		for _, call := range run.Calls() {
			if call.Actor == reports.Subject && call.Status == status {
				return fmt.Errorf("%s %s got %d %s", call.Verb, call.Object, status, http.StatusText(status))
			}
		}
		return nil
	}}
}

// scaledDown holds if the second member of each namespace has been deleted.
func scaledDown(namespaces ...string) harness.Invariant {
	return harness.Invariant{Name: "each operator can scale down", Holds: func(run *harness.Run) error {
		for _, namespace := range namespaces {
			m := named(memberKind, namespace, second)
			if err := run.Get(client.ObjectKeyFromObject(m), m); client.IgnoreNotFound(err) != nil {
				return err
			} else if err == nil && m.GetDeletionTimestamp() == nil {
				return fmt.Errorf("%s could not delete member %s/%s", operatorOf(namespace), namespace, second)
			}
		}
		return nil
	}}
}
