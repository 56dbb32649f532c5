// Package halfrecreated is the story of a cache that shows an owner between two lives.
//
// A reconciler keeps a password for each database, tied to it by name, and deletes
// it when the database is gone. The database is deleted and made again. A cache
// that has seen only the first half says that it is gone, and the password that
// the new one uses is deleted. The fix is to ask the server before deleting.
//
// Source: https://github.com/elastic/cloud-on-k8s/issues/5249, which shows no fix.
package halfrecreated

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
	"github.com/racer/racer/scenarios/internal/database"
)

// Scenarios returns the flawed reconciler and the fixed one.
func Scenarios() []harness.Scenario {
	return []harness.Scenario{
		scenario("trusts-cache", "deletes the password of a database that its cache lacks", false, reports.DeletedUnowned),
		scenario("asks-server", "asks the server whether the database is gone", true),
	}
}

func scenario(name, description string, asksServer bool, expect ...reports.Kind) harness.Scenario {
	scheme := database.Scheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Secret{}, &corev1.SecretList{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	return harness.Scenario{
		Name: "half-recreated/" + name, Description: description, Expect: expect,
		Scheme: scheme, Given: []client.Object{database.New(database.Spec{})},
		Reconciler:  func(env *harness.Env) reconcile.Reconciler { return keeper{env, asksServer} },
		SubjectOnly: []harness.Selector{{Kind: "Secret"}},
	}
}

type keeper struct {
	*harness.Env
	asksServer bool
}

func (k keeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	password := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name + "-password"}}
	err := k.Client.Get(ctx, request.NamespacedName, &database.Database{})
	if apierrors.IsNotFound(err) && k.asksServer {
		err = k.APIReader.Get(ctx, request.NamespacedName, &database.Database{})
	}
	switch {
	case apierrors.IsNotFound(err):
		err = client.IgnoreNotFound(k.Client.Delete(ctx, password))
	case err == nil:
		password.Data = map[string][]byte{"password": []byte(rand.String(16))}
		err = client.IgnoreAlreadyExists(k.Client.Create(ctx, password))
	}
	return reconcile.Result{}, err
}
