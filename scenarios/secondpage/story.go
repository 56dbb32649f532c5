// Package secondpage is the story of a bug that needs a particular world: one
// with more objects than fit on a page of a list.
//
// The pruner sets a limit and never follows the continue token, so orphans
// beyond the first page stay for good. Any small test passes. The fix is to
// list until the token is empty.
//
// Paging is described at
// https://kubernetes.io/docs/reference/using-api/api-concepts/#retrieving-large-results-sets-in-chunks
package secondpage

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/harness/drivers"
	"github.com/racer/racer/reports"
)

// Scenarios returns the story's subjects.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("first-page-only", "prunes the first page of its list; needs a larger world", pager{}, reports.BrokeContract),
		scenario("every-page", "follows the continue token", pager{continues: true}),
	}
}

func scenario(name, description string, p pager, deeper ...reports.Kind) harness.Scenario {
	s := drivers.ForPruner(p, drivers.Config{
		Marks:      drivers.Marks{Labels: map[string]string{"app": "demo"}},
		Kinds:      []drivers.Kind{drivers.ConfigMaps()},
		MaxObjects: 3 * pageSize,
	})
	s.Name, s.Description, s.ExpectDeeper = "second-page/"+name, description, deeper
	s.WorldCount = -1
	return s
}

const pageSize = 4

type pager struct{ continues bool }

func (p pager) Prune(ctx context.Context, env *harness.Env, task drivers.PruneTask) (pruned []client.Object, err error) {
	owned, err := p.list(ctx, env.Client, task)
	if err != nil {
		return nil, err
	}
	for _, o := range owned {
		if task.Desires(&o) {
			continue
		}
		err := env.Client.Delete(ctx, &o, client.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())})
		if err == nil {
			pruned = append(pruned, &o)
		} else if client.IgnoreNotFound(err) != nil {
			return pruned, err
		}
	}
	return pruned, nil
}

func (p pager) list(ctx context.Context, c client.Reader, task drivers.PruneTask) (owned []unstructured.Unstructured, err error) {
	for token := ""; ; {
		var page unstructured.UnstructuredList
		page.SetGroupVersionKind(task.Kinds[0])
		if err := c.List(ctx, &page, client.MatchingLabels(task.Marks.Labels), client.Limit(pageSize), client.Continue(token)); err != nil {
			return nil, err
		}
		owned = append(owned, page.Items...)
		if token = page.GetContinue(); token == "" || !p.continues {
			return owned, nil
		}
	}
}
