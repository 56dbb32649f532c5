<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="racer" tests="8" failures="2" errors="1">
  <testsuite name="racer" tests="8" failures="2" errors="1" skipped="1">
    <testcase name="prune-recreated/by-name" classname="racer.fake">
      <system-out><![CDATA[caught prune-recreated/by-name: deleted a recreated object (deleted-replacement)

  1  subject  LIST    ConfigMap default app=demo  200  saw web (uid A)  prune.go:31
  2  rival    DELETE  ConfigMap default/web       200  removed uid A
  3  rival    CREATE  ConfigMap default/web       201  created uid B
       + data.owner: "rival-1"
  4  subject  DELETE  ConfigMap default/web       200  removed uid B    prune.go:38

  Step 4 was decided on uid A and had no precondition. Had the rival gone first, B would have survived.
  Fix: send the UID from step 1 as a precondition; on 409, list again.
      uid := obj.GetUID()
      err := c.Delete(ctx, obj, client.Preconditions{UID: &uid})
  Checked: this schedule passes with a UID precondition.
  Confirmed on a real API server.
  Replay: racer replay 'my traces/by-name.trace.json'

caught prune-recreated/by-name: undid the rival's write (lost-write)

      ... 2 calls left out
   3  subject    GET     Widget default/db            200  saw db (uid A)  widget.go:52
        stale read, served: spec.size 1
                    true:   spec.size 2
   4  rival      UPDATE  Widget default/db            200  changed uid A
        + metadata.finalizers: ["rival.example/hold"]
   5  subject    PATCH   Widget default/db status     504  changed uid A   widget.go:60
        fault: the call went through, but its reply was lost
   6  collector  DELETE  ConfigMap default/web        200  removed uid B
      ... 4 calls left out
      ... attempt 2
  11  subject    PATCH   Widget default/db (dry run)  200                  widget.go:71
  12  subject    PATCH   Widget default/db            200  changed uid A   widget.go:74
        as system:serviceaccount:default:operator
        ~ metadata.finalizers: ["rival.example/hold"] -> ["example.com/widget"]
        - spec.paused: true

  Step 12 sent the list that step 3 read, without the rival's finalizer.
  No race needed: this happens when subject and rival take turns, too.
  Attempt 1 failed: the server timed out
    | patching status
    | retrying
  Attempt 2 succeeded:
    | widget/db patched
  Fix: no guard helps: read the object again and decide anew.
  Not confirmed on a real API server: the server refused step 4

caught prune-recreated/by-name: 2 expected findings (fake)
  Covered: 2 gaps, 8 moves, 14 schedules; depth 1 complete; 1 skipped, 1 equivalent
  Cost: 0 conflicts, 14 attempts, at most 1 in one schedule]]></system-out>
    </testcase>
    <testcase name="prune-recreated/guarded" classname="racer.fake">
      <system-out><![CDATA[ok prune-recreated/guarded: clean (fake)
  Covered: 2 gaps, 8 moves, 412 schedules, 20 worlds; depth 2 complete; 3 skipped; seed 7
  Cost: 96 conflicts, 508 attempts, at most 3 in one schedule
  Note: it overwrites a stranger's ConfigMap default/web in every order]]></system-out>
    </testcase>
    <testcase name="cache/evict" classname="racer.fake">
      <system-out><![CDATA[allowed cache/evict: deleted a recreated object (deleted-replacement)

  1  subject  LIST    ConfigMap default app=demo  200  saw web (uid A)  prune.go:31
  2  rival    DELETE  ConfigMap default/web       200  removed uid A
  3  rival    CREATE  ConfigMap default/web       201  created uid B
       + data.owner: "rival-1"
  4  subject  DELETE  ConfigMap default/web       200  removed uid B    prune.go:38

  Step 4 was decided on uid A and had no precondition. Had the rival gone first, B would have survived.
  Allowed: cache entries are rebuilt on demand
  Fix: send the UID from step 1 as a precondition; on 409, list again.
      uid := obj.GetUID()
      err := c.Delete(ctx, obj, client.Preconditions{UID: &uid})
  Checked: this schedule passes with a UID precondition.
  Confirmed on a real API server.
  Replay: racer replay 'my traces/by-name.trace.json'

ok cache/evict: clean, 1 allowed finding (fake)
  Covered: 2 gaps, 8 moves, 14 schedules; depth 1 complete; 1 skipped, 1 equivalent
  Cost: 0 conflicts, 14 attempts, at most 1 in one schedule]]></system-out>
    </testcase>
    <testcase name="legacy/sweep" classname="racer.fake">
      <system-out><![CDATA[known legacy/sweep: deleted a recreated object (deleted-replacement)

  1  subject  LIST    ConfigMap default app=demo  200  saw web (uid A)  prune.go:31
  2  rival    DELETE  ConfigMap default/web       200  removed uid A
  3  rival    CREATE  ConfigMap default/web       201  created uid B
       + data.owner: "rival-1"
  4  subject  DELETE  ConfigMap default/web       200  removed uid B    prune.go:38

  Step 4 was decided on uid A and had no precondition. Had the rival gone first, B would have survived.
  The baseline lists this finding.
  Fix: send the UID from step 1 as a precondition; on 409, list again.
      uid := obj.GetUID()
      err := c.Delete(ctx, obj, client.Preconditions{UID: &uid})
  Checked: this schedule passes with a UID precondition.
  Confirmed on a real API server.
  Replay: racer replay 'my traces/by-name.trace.json'

known legacy/sweep: 1 baseline finding (fake)
  Covered: 2 gaps, 8 moves, 14 schedules; depth 1 complete; 1 skipped, 1 equivalent
  Cost: 0 conflicts, 14 attempts, at most 1 in one schedule]]></system-out>
    </testcase>
    <testcase name="apply-stale/fresh-version" classname="racer.fake">
      <failure message="an expected finding did not occur" type="missing"><![CDATA[FAIL apply-stale/fresh-version: an expected finding did not occur (fake)
  Missing: expected lost-write, which did not occur
  Covered: 2 gaps, 8 moves, 412 schedules, 20 worlds; depth 2 complete; 3 skipped; seed 7
  Cost: 96 conflicts, 508 attempts, at most 3 in one schedule]]></failure>
    </testcase>
    <testcase name="widget/finalizer" classname="racer.fake">
      <failure message="undid the rival&#39;s write (lost-write) at internal/widget.go:74" type="lost-write"><![CDATA[FAIL widget/finalizer: undid the rival's write (lost-write)

      ... 2 calls left out
   3  subject    GET     Widget default/db            200  saw db (uid A)  widget.go:52
        stale read, served: spec.size 1
                    true:   spec.size 2
   4  rival      UPDATE  Widget default/db            200  changed uid A
        + metadata.finalizers: ["rival.example/hold"]
   5  subject    PATCH   Widget default/db status     504  changed uid A   widget.go:60
        fault: the call went through, but its reply was lost
   6  collector  DELETE  ConfigMap default/web        200  removed uid B
      ... 4 calls left out
      ... attempt 2
  11  subject    PATCH   Widget default/db (dry run)  200                  widget.go:71
  12  subject    PATCH   Widget default/db            200  changed uid A   widget.go:74
        as system:serviceaccount:default:operator
        ~ metadata.finalizers: ["rival.example/hold"] -> ["example.com/widget"]
        - spec.paused: true

  Step 12 sent the list that step 3 read, without the rival's finalizer.
  No race needed: this happens when subject and rival take turns, too.
  Attempt 1 failed: the server timed out
    | patching status
    | retrying
  Attempt 2 succeeded:
    | widget/db patched
  Fix: no guard helps: read the object again and decide anew.
  Not confirmed on a real API server: the server refused step 4

FAIL widget/finalizer: 1 finding, partial: 5 first moves untried (fake, shard 1/4)
  Cut short: interrupted
  Covered: 2 gaps, 8 moves, 14 schedules; no depth complete; 1 skipped, 1 equivalent, 5 left untried
  Cost: 0 conflicts, 14 attempts, at most 1 in one schedule]]></failure>
    </testcase>
    <testcase name="idle" classname="racer.fake">
      <error message="the subject made no call" type="inconclusive"><![CDATA[INCONCLUSIVE idle: no verdict (fake)
  Reason: the subject made no call]]></error>
    </testcase>
    <testcase name="helm/upgrade" classname="racer.envtest">
      <skipped message="helm is not on PATH"></skipped>
    </testcase>
  </testsuite>
</testsuites>
