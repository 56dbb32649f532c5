package released_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// forms lists, with commas, all that the traces of a release can hold.
var forms = map[release]string{
	"6377cc1": "version 1, " + firstForms,
	"68e6534": "version 2, " + firstForms + `,
		not-woken, panicked, late-write, defer, shuffle,
		delete (foreground), delete (orphan), create (awaited), create (a look-alike),
		edit (into the future), edit (into the past), edit (as the subject's field manager),
		lost-reply (500), lost-reply (broken connection), lost-reply (client deadline),
		stale-read (midway), stale-read by 2, collect by 1, collect (slow), late-write by 1, defer (at its start),
		before WATCH, before DELETECOLLECTION, before EVENT, before RECONCILE, before PROGRESS, after it settled,
		selector, dry run, generated name, cluster-scoped, lane instance 2, lane scaler, workloads, instances, private,
		function with instances, function with peers,
		reconciler with instances, reconciler with peers, reconciler with a change, reconciler meets crash, reconciler meets defer,
		manager with instances, manager with peers, manager with a change, manager meets crash, manager meets defer,
		manager meets edit, manager meets lost-reply, manager meets late-write, manager meets shuffle`,
}

const firstForms = `deleted-replacement, deleted-unowned, lost-write, wrote-replacement, resurrected,
	unfinished, broke-contract, leaked, duplicated, never-settles,
	recreate, recreate-stranger, delete, terminate, create, disown, edit, list-add, list-remove, list-shift, custom,
	stale-read, server-error, throttle, timeout, lost-reply, crash, collect, 0 moves, 1 moves, 2 moves,
	before GET, before LIST, before CREATE, before UPDATE, before PATCH, before APPLY, before DELETE,
	subresource, later occurrence, crds, input, own, collector, faults, protectStrangers`

func TestTheTracesHoldEachFormOfTheirRelease(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		held := map[string]bool{}
		for _, trace := range r.traces(t) {
			for form, has := range formsOf(trace, named(t, trace.Scenario)) {
				held[form] = held[form] || has
			}
		}
		for form := range strings.SplitSeq(forms[r], ",") {
			if form = strings.TrimSpace(form); !held[form] {
				t.Errorf("no trace holds %q", form)
			}
		}
	})
}

func formsOf(trace *reports.Trace, scenario harness.Scenario) map[string]bool {
	subject, c := "function", trace.Case
	if scenario.Reconciler != nil {
		subject = "reconciler"
	} else if scenario.Manager != nil {
		subject = "manager"
	}
	has := map[string]bool{
		fmt.Sprint("version ", trace.Version): true, string(trace.Finding.Kind): true, fmt.Sprint(len(c.Schedule), " moves"): true,
		"crds": len(c.CRDs) > 0, "input": len(c.Input) > 0, "own": len(c.Own) > 0, "private": c.Private, "instances": c.Instances > 1,
		"collector": c.Collector, "faults": c.Faults, "workloads": c.Workloads, "protectStrangers": c.ProtectStrangers,
	}
	has[subject+" with instances"], has[subject+" with peers"], has[subject+" with a change"] = c.Instances > 1, len(scenario.Peers) > 0, scenario.Change != nil
	for _, event := range c.Schedule {
		gap, move := event.Gap, event.Move
		for form, holds := range map[string]bool{
			string(move.Kind): true, subject + " meets " + string(move.Kind): true,
			fmt.Sprintf("%s (%s)", move.Kind, move.Variant): true, fmt.Sprintf("%s by %d", move.Kind, move.Count): true,
			"before " + string(gap.Verb): true, "after it settled": gap == reports.Gap{}, "lane " + gap.Lane: true,
			"subresource": gap.Subresource != "", "selector": gap.Selector != "", "dry run": gap.DryRun, "later occurrence": gap.Occurrence > 1,
			"generated name": strings.Contains(gap.Object.Name, "*"), "cluster-scoped": gap.Object.Name != "" && gap.Object.Namespace == "",
		} {
			has[form] = has[form] || holds
		}
	}
	return has
}
