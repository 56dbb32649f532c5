package released_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// functionScenarios has a finding for each form of gap and move that a function can meet. A search keeps one
// trace for a cause, so most forms have a check of their own, which no other form breaks.
func functionScenarios() []harness.Scenario {
	web := given(configMap())
	family := given(configMap(), childOfWeb("child"), childOfWeb("sibling"))
	detailed := configMap()
	detailed.Data = map[string]string{"expires": "2020-01-01T00:00:00Z", "settings": `{"size":"small"}`}

	var failures []string
	for _, call := range calls {
		failures = append(failures, call.name+" failed")
	}
	return []harness.Scenario{{
		Name: "calls", OnlyMoves: only(reports.MoveServerError), Faults: true,
		Given: given(configMap(), runningPod()), Subject: makeEachCall, Checks: neverRecords(failures...),
	}, {
		Name: "lost-replies", OnlyMoves: only(reports.MoveLostReply), Faults: true,
		Given: web, Subject: recordTheError, Checks: neverRecords("a 504", "a 500", "a deadline", "no reply"),
	}, {
		Name: "late-writes", OnlyMoves: only(reports.MoveLateWrite), Faults: true,
		Given: web, Subject: resizeThrice, Checks: []harness.Invariant{neverSizes("b a c"), neverSizes("b c a")},
	}, {
		Name: "one-collected", OnlyMoves: only(reports.MoveCollect), CollectorInGaps: true,
		Given: family, Subject: deleteThenCount, Checks: neverRecords("1 left"),
	}, {
		Name: "cascades", OnlyMoves: only(reports.MoveDelete), GarbageCollector: true,
		Given: family, Subject: onWeb(markSeen), Checks: []harness.Invariant{neverHeldBy(metav1.FinalizerDeleteDependents), neverHeldBy(metav1.FinalizerOrphanDependents)},
	}, {
		Name: "edits", OnlyMoves: only(reports.MoveEdit),
		Given: given(detailed), Subject: readTwice, Checks: neverRecords("expires later", "expires sooner", "other settings"),
	}, {
		Name: "status-edit", OnlyMoves: only(reports.MoveEdit), SubjectOnly: []harness.Selector{{Kind: "Pod", Fields: []string{"metadata", "spec"}}},
		Given: given(runningPod()), Subject: overwriteStatus,
	}, {
		Name: "same-manager", OnlyMoves: only(reports.MoveEdit),
		Given: web, Subject: onWeb(apply), Checks: []harness.Invariant{never("the rival applies", func(call harness.Call) bool {
			return call.Actor == reports.Rival && call.Verb == reports.Apply
		})},
	}, {
		Name: "new-owner", OnlyMoves: only(reports.MoveDisown),
		Given: given(configMap(), childOfWeb("child")), Subject: deleteChild, Checks: []harness.Invariant{neverDeletesAnothersChild},
	}, {
		Name: "look-alike", OnlyMoves: only(reports.MoveCreate),
		Given: web, Subject: pruneByName, Checks: []harness.Invariant{neverDeletesAnothersChild},
	}, {
		Name: "awaited", OnlyMoves: only(reports.MoveCreate),
		Subject: lookTwice, Checks: neverRecords("it appeared"),
	}, {
		Name: "lags", OnlyMoves: only(reports.MoveStaleRead), StaleReads: harness.On,
		Given: web, Subject: resizeThenRead, Checks: neverRecords("read a", "read b"),
	}, {
		Name: "half-recreated", OnlyMoves: only(reports.MoveRecreate, reports.MoveStaleRead), StaleReads: harness.On,
		Given: web, Subject: lookTwice, Checks: neverRecords("it vanished"),
	}, {
		Name: "secret-value", OnlyMoves: only(reports.MoveRecreateStranger),
		Given: given(&corev1.Secret{ObjectMeta: meta("token"), Data: map[string][]byte{"token": []byte(madeUpToken)}}), Subject: revoke,
	}, {
		Name: "panics", OnlyMoves: only(reports.MoveDisown),
		Given: web, Subject: onWeb(relabel),
	}, {
		Name: "instances", OnlyMoves: only(reports.MoveDefer), Instances: 2,
		Subject: ensureChild,
	}, {
		Name: "instance-fails", OnlyMoves: only(reports.MoveCrash), Instances: 2, Faults: true,
		Given: web, Subject: onWeb(markSeen), Checks: []harness.Invariant{neverCrashes("instance 2")},
	}, {
		Name: "peer", OnlyMoves: only(reports.MoveDefer),
		Given: web, Subject: onWeb(appendToSize("a", client.MergeFromWithOptimisticLock{})),
		Peers: []harness.Peer{{Name: "scaler", Subject: onWeb(appendToSize("b"))}},
	}}
}

func given(objects ...client.Object) []client.Object { return objects }

func only(kinds ...reports.MoveKind) []reports.MoveKind { return kinds }

func childOfWeb(name string) *corev1.Secret {
	child := &corev1.Secret{ObjectMeta: meta(name)}
	child.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "web", Controller: new(true), BlockOwnerDeletion: new(true)}}
	return child
}

func runningPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: meta("web"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "web"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, Message: "started"},
	}
}

func merge(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func resize(ctx context.Context, c client.Client, size string) error {
	return c.Patch(ctx, configMap(), merge(`{"data":{"size":%q}}`, size))
}

// calls has one of each verb, and of each thing that tells two gaps apart.
var calls = []struct {
	name string
	make func(context.Context, client.WithWatch, *corev1.Secret) error
}{
	{"get", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.Get(ctx, key("web"), &corev1.ConfigMap{})
	}},
	{"second get", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.Get(ctx, key("web"), &corev1.ConfigMap{})
	}},
	{"cluster-scoped get", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.Get(ctx, client.ObjectKey{Name: "default"}, &corev1.Namespace{})
	}},
	{"list", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.List(ctx, &corev1.ConfigMapList{}, client.InNamespace("default"))
	}},
	{"list by label", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.List(ctx, &corev1.ConfigMapList{}, client.InNamespace("default"), ours)
	}},
	{"list by field", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.List(ctx, &corev1.ConfigMapList{}, client.InNamespace("default"), client.MatchingFields{"metadata.name": "web"})
	}},
	{"watch", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		watch, err := c.Watch(ctx, &corev1.ServiceList{})
		if err == nil {
			watch.Stop()
		}
		return err
	}},
	{"dry run", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.Patch(ctx, runningPod(), merge(`{"metadata":{"labels":{"seen":"yes"}}}`), client.DryRunAll)
	}},
	{"patch", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.Patch(ctx, runningPod(), merge(`{"metadata":{"labels":{"seen":"yes"}}}`))
	}},
	{"status patch", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.Status().Patch(ctx, runningPod(), merge(`{"status":{"message":"seen"}}`))
	}},
	{"apply", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return apply(ctx, c, configMap())
	}},
	{"create with a generated name", func(ctx context.Context, c client.WithWatch, scratch *corev1.Secret) error {
		return c.Create(ctx, scratch)
	}},
	{"update by a generated name", func(ctx context.Context, c client.WithWatch, scratch *corev1.Secret) error {
		scratch.Labels["used"] = "yes"
		return c.Update(ctx, scratch)
	}},
	{"delete of a collection", func(ctx context.Context, c client.WithWatch, _ *corev1.Secret) error {
		return c.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace("default"), ours)
	}},
}

func makeEachCall(ctx context.Context, env *harness.Env) error {
	scratch := &corev1.Secret{ObjectMeta: meta("")}
	scratch.GenerateName = "scratch-"
	for _, call := range calls {
		if err := call.make(ctx, env.Client, scratch); err != nil {
			env.Record(call.name + " failed")
			return err
		}
	}
	return nil
}

func recordTheError(ctx context.Context, env *harness.Env) error {
	err := resize(ctx, env.Client, "large")
	switch {
	case apierrors.IsTimeout(err):
		env.Record("a 504")
	case apierrors.IsInternalError(err):
		env.Record("a 500")
	case errors.Is(err, context.DeadlineExceeded):
		env.Record("a deadline")
	case err != nil:
		env.Record("no reply")
	}
	return err
}

func resizeThrice(ctx context.Context, env *harness.Env) error {
	_ = resize(ctx, env.Client, "a")
	return errors.Join(resize(ctx, env.Client, "b"), resize(ctx, env.Client, "c"))
}

func resizeThenRead(ctx context.Context, env *harness.Env) error {
	var web corev1.ConfigMap
	err := errors.Join(resizeThrice(ctx, env), env.Client.Get(ctx, key("web"), &web))
	env.Record("read " + web.Data["size"])
	return err
}

func deleteThenCount(ctx context.Context, env *harness.Env) error {
	var children corev1.SecretList
	if err := env.Client.Delete(ctx, configMap()); err != nil {
		return err
	}
	err := env.Client.List(ctx, &children, ours)
	env.Record(fmt.Sprint(len(children.Items), " left"))
	return err
}

func markSeen(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	return client.IgnoreNotFound(c.Patch(ctx, web, merge(`{"data":{"seen":"yes"}}`)))
}

func readTwice(ctx context.Context, env *harness.Env) error {
	var first, second corev1.ConfigMap
	if err := errors.Join(env.Client.Get(ctx, key("web"), &first), env.Client.Get(ctx, key("web"), &second)); err != nil {
		return err
	}
	was, wasErr := time.Parse(time.RFC3339, first.Data["expires"])
	is, isErr := time.Parse(time.RFC3339, second.Data["expires"])
	switch parsed := wasErr == nil && isErr == nil; {
	case parsed && is.After(was.AddDate(10, 0, 0)):
		env.Record("expires later")
	case parsed && is.Before(was.AddDate(-10, 0, 0)):
		env.Record("expires sooner")
	case first.Data["settings"] != second.Data["settings"] && strings.HasPrefix(second.Data["settings"], "{") && strings.HasSuffix(second.Data["settings"], "}"):
		env.Record("other settings")
	}
	return markSeen(ctx, env.Client, &second)
}

func lookTwice(ctx context.Context, env *harness.Env) error {
	first, second := env.APIReader.Get(ctx, key("web"), &corev1.ConfigMap{}), env.Client.Get(ctx, key("web"), &corev1.ConfigMap{})
	switch {
	case apierrors.IsNotFound(first) && second == nil:
		env.Record("it appeared")
	case first == nil && apierrors.IsNotFound(second):
		env.Record("it vanished")
	}
	return client.IgnoreAlreadyExists(use(ctx, env.Client, nil))
}

func overwriteStatus(ctx context.Context, env *harness.Env) error {
	var pod corev1.Pod
	if err := env.Client.Get(ctx, key("web"), &pod); err != nil {
		return err
	}
	pod.ResourceVersion, pod.Status.Reason = "", "Seen"
	return env.Client.Status().Update(ctx, &pod)
}

func deleteChild(ctx context.Context, env *harness.Env) error {
	var child corev1.Secret
	if err := env.Client.Get(ctx, key("child"), &child); err != nil || len(child.OwnerReferences) == 0 || child.OwnerReferences[0].Name != "web" {
		return client.IgnoreNotFound(err)
	}
	return env.Client.Delete(ctx, &child)
}

const madeUpToken = "made-up-token"

// revoke makes its second call only if the Secret has the right value.
func revoke(ctx context.Context, env *harness.Env) error {
	var secret corev1.Secret
	if err := env.Client.Get(ctx, key("token"), &secret); err != nil || string(secret.Data["token"]) != madeUpToken {
		return client.IgnoreNotFound(err)
	}
	return env.Client.Delete(ctx, &secret)
}

// relabel panics if there are no labels.
func relabel(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
	web.Labels["seen"] = "yes"
	return c.Update(ctx, web)
}

func appendToSize(letter string, options ...client.MergeFromOption) func(context.Context, client.Client, *corev1.ConfigMap) error {
	return func(ctx context.Context, c client.Client, web *corev1.ConfigMap) error {
		if strings.Contains(web.Data["size"], "+"+letter) {
			return nil
		}
		patch := client.MergeFromWithOptions(web.DeepCopy(), options...)
		web.Data = map[string]string{"size": strings.Join(slices.Sorted(slices.Values(append(strings.Fields(web.Data["size"]), "+"+letter))), " ")}
		return c.Patch(ctx, web, patch)
	}
}
