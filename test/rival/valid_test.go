// Package rival_test checks the rival's writes against a real API server.
package rival_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/internal/controlplane"
	"github.com/racer/racer/reports"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	defer controlplane.StopShared()
	m.Run()
}

// The fake validates little, so a move that a real server refuses could there show a race that cannot happen.
func TestARealServerTakesNearlyEveryMove(t *testing.T) {
	const mostRefused = 0.02
	var tried, refused int
	for _, o := range ordinaryObjects(t) {
		t.Run(o.GetKind()+"/"+o.GetName(), func(t *testing.T) {
			cells := movesBeforeAWrite(t, o)
			if len(cells) == 0 {
				t.Fatal("no move was tried")
			}
			tried += len(cells)
			for _, cell := range cells {
				// A move that changed nothing is skipped too, and counts against the rival.
				if cell.Outcome == reports.Skipped {
					refused++
					t.Log("refused:", cell.Move)
				}
			}
		})
	}
	share := float64(refused) / float64(tried)
	t.Logf("the server refused %d of %d moves: %.1f%%", refused, tried, 100*share)
	if share >= mostRefused {
		t.Errorf("want under %.0f%%", 100*mostRefused)
	}
}

// movesBeforeAWrite tries every move, one by one, on an object that a subject reads and patches.
func movesBeforeAWrite(t *testing.T, o *unstructured.Unstructured) (cells []reports.Cell) {
	t.Helper()
	result, err := harness.Explore(t.Context(), harness.Scenario{
		Name: t.Name(), Given: []client.Object{o},
		Subject: func(ctx context.Context, env *harness.Env) error {
			seen := o.DeepCopy()
			if err := env.Client.Get(ctx, client.ObjectKeyFromObject(o), seen); err != nil {
				return client.IgnoreNotFound(err)
			}
			return client.IgnoreNotFound(env.Client.Patch(ctx, seen, client.RawPatch(types.MergePatchType, []byte("{}"))))
		},
	}, harness.WithBackend(harness.Envtest), harness.WithExhaustive())
	if err != nil || result.Reason != "" {
		t.Fatalf("want a whole search, got %v\n%v", err, result)
	}
	for _, cell := range result.Coverage.Grid {
		if strings.HasPrefix(cell.Gap, "before "+string(reports.Patch)) {
			cells = append(cells, cell)
		}
	}
	return cells
}

func ordinaryObjects(t *testing.T) (objects []*unstructured.Unstructured) {
	t.Helper()
	file, err := os.Open("testdata/ordinary.yaml")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		o := &unstructured.Unstructured{}
		switch err := decoder.Decode(o); {
		case errors.Is(err, io.EOF):
			return objects
		case err != nil:
			t.Fatal(err)
		}
		// A client leaves the namespace out where the kind has none.
		o.SetNamespace("default")
		objects = append(objects, o)
	}
}
