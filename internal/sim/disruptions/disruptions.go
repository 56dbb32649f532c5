// Package disruptions derives what can happen to the pods and Jobs of a run, and carries out the rival's part of that.
//
// Each move is tried in one gap, and only on what the subject has a way to notice, so all of them take a few runs.
package disruptions

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/workloads"
	"github.com/racer/racer/internal/terms"
)

var (
	podKind = schema.GroupKind{Kind: "Pod"}
	jobKind = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}
)

type deriver struct {
	scenario *model.Scenario
	run      *model.History
	openings []model.Opening
	found    []model.Candidate
}

// Derive returns what could happen to pods and Jobs in the openings of a run.
func Derive(scenario *model.Scenario, run *model.History, openings []model.Opening) []model.Candidate {
	d := &deriver{scenario: scenario, run: run, openings: openings}
	// One that polls in real time would take seconds for each step.
	if run.Woken || scenario.VirtualTime {
		d.slowPods()
	}
	if scenario.Faults {
		d.failJobs()
	}
	if scenario.Faults && scenario.Workloads {
		d.disruptPods()
	}
	return d.found
}

func (d *deriver) add(opening model.Opening, move model.Move) {
	if d.scenario.Tries(move.Kind) {
		d.found = append(d.found, model.Candidate{Departure: model.Departure{Gap: opening.Gap, Move: move}, Step: opening.Step, Exposure: model.BeforeRead})
	}
}

// addBefore adds a move that changes how the workloads behave, in the last gap before their first step that it bears on.
func (d *deriver) addBefore(move model.Move, bears func(model.Change) bool) {
	made := slices.ContainsFunc(d.run.Schedule, func(earlier model.Departure) bool { return earlier.Move.Key() == move.Key() })
	if made || len(d.openings) == 0 {
		return
	}
	steps := d.run.Steps[d.openings[0].Index:]
	i := slices.IndexFunc(steps, func(s *model.Step) bool { return s.Actor == terms.Workloads && slices.ContainsFunc(s.Changes, bears) })
	if i < 0 {
		return
	}
	for _, opening := range slices.Backward(d.openings) {
		if opening.Index <= steps[i].Index {
			d.add(opening, move)
			return
		}
	}
}

// notices reports whether the subject writes, reads or watches the object.
func (d *deriver) notices(ref kube.Ref) bool {
	return d.run.Last(func(s *model.Step) bool { return s.Actor == terms.Subject && s.Touches(ref) }) != nil
}

// noticesEffects also holds if it does so to a controller of the object, at any remove.
func (d *deriver) noticesEffects(ref kube.Ref, o *kube.Object) bool {
	// A pod, its ReplicaSet, and their Deployment.
	for range 3 {
		if d.notices(ref) {
			return true
		}
		owner := metav1.GetControllerOf(o)
		if owner == nil || d.run.LifeOf(owner.UID) == nil {
			break
		}
		life := d.run.LifeOf(owner.UID)
		ref, o = life.Ref, life.First
	}
	return false
}

func (d *deriver) slowPods() {
	d.addBefore(model.Move{Kind: terms.MoveSlowPods}, func(c model.Change) bool {
		o := c.After
		if o == nil {
			o = c.Before
		}
		return kube.KindOf(c.Ref) == podKind && d.noticesEffects(c.Ref, o)
	})
}

// failJobs fails the first of each family of Jobs.
func (d *deriver) failJobs() {
	tried := map[kube.Ref]bool{}
	for _, job := range d.run.KnownOfKind(jobKind) {
		family, _ := model.Family(job)
		if tried[family] || model.FromClock(job) || !d.notices(job) {
			continue
		}
		found := len(d.found)
		d.addBefore(model.Move{Kind: terms.MoveFailJob, Target: job}, func(c model.Change) bool {
			if kube.KindOf(c.Ref) != podKind || c.After == nil || phaseOf(c.After) != "Succeeded" {
				return false
			}
			owner := metav1.GetControllerOf(c.After)
			return owner != nil && d.run.LifeOf(owner.UID) != nil && d.run.LifeOf(owner.UID).Ref == job
		})
		tried[family] = len(d.found) > found
	}
}

func phaseOf(pod *kube.Object) string {
	phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase")
	return phase
}

// mostPods is how many pods are disrupted, each of another owner.
const mostPods = 3

// disruptPods does so once a controller has settled, when pods spend nearly all of their lives.
func (d *deriver) disruptPods() {
	i := slices.IndexFunc(d.openings, func(opening model.Opening) bool { return opening.Gap == model.Gap{} })
	if i < 0 {
		return
	}
	settled, owners := d.openings[i], map[string]bool{}
	for _, ref := range d.run.KnownOfKind(podKind) {
		pod := d.run.Before(settled.Index, ref)
		if pod == nil || kube.Terminating(pod) || phaseOf(pod) != "Running" || model.FromClock(ref) || !d.notices(ref) {
			continue
		}
		owner := ""
		if controller := metav1.GetControllerOf(pod); controller != nil {
			owner = string(controller.UID)
		}
		if owners[owner] || len(owners) == mostPods {
			continue
		}
		owners[owner] = true
		if !d.scenario.SubjectOnly.Whole(ref, pod) {
			d.add(settled, model.Move{Kind: terms.MoveEvict, Target: ref})
		}
		if _, can := workloads.Restart(pod, time.Time{}); can {
			d.add(settled, model.Move{Kind: terms.MoveRestartContainer, Target: ref})
		}
	}
}

// Plays reports whether a move of that kind is for Play.
func Plays(kind terms.MoveKind) bool {
	return kind == terms.MoveEvict || kind == terms.MoveRestartContainer
}

// Play evicts a pod or restarts its container. An error means that this was refused.
func Play(ctx context.Context, api kube.API, h *model.History, move model.Move, now time.Time) error {
	pod := h.Current(move.Target)
	if pod == nil || kube.KindOf(move.Target) != podKind {
		return errors.New("the pod is not there")
	}
	if move.Kind == terms.MoveEvict {
		return api.Call(ctx, kube.Request{Method: http.MethodPost, Ref: kube.RefOf(pod), Subresource: "eviction", Body: kube.JSON(policyv1.Eviction{
			TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"}, ObjectMeta: metav1.ObjectMeta{Name: pod.GetName()},
		})})
	}
	request, can := workloads.Restart(pod, now)
	if !can {
		return errors.New("the pod has no container that runs and would be restarted")
	}
	return api.Call(ctx, request)
}
