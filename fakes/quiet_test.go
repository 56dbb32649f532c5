package fakes_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
)

func TestBadRequestsAreNotLoggedButOtherErrorsAre(t *testing.T) {
	var logged []string
	klog.SetLogger(funcr.New(func(_, line string) { logged = append(logged, line) }, funcr.Options{}))
	defer klog.ClearLogger()
	objects := start(t).Dynamic().Resource(configMaps).Namespace("default")

	_, applyErr := objects.Apply(t.Context(), "x", parse(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, unknown: 1}`), metav1.ApplyOptions{FieldManager: "m"})
	_, createErr := objects.Create(t.Context(), parse(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: x, resourceVersion: "1"}}`), metav1.CreateOptions{})
	_, listErr := objects.List(t.Context(), metav1.ListOptions{LabelSelector: "!!"})
	if applyErr == nil || createErr == nil || listErr == nil {
		t.Fatal("a bad request succeeded:", applyErr, createErr, listErr)
	}
	utilruntime.HandleError(errors.New("someone else's"))
	if len(logged) != 1 || !strings.Contains(logged[0], "someone else's") {
		t.Errorf("logged %q", logged)
	}
}
