package main

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/racer/racer/harness"
)

func configMap(name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"app": "shop"}}, Data: data}
}

// reconcilingKeys changes one key of a ConfigMap that has many, of 1 kB each.
func reconcilingKeys(keys int) harness.Scenario {
	pages := func(release string) bundle {
		data := map[string]string{"release": release}
		for i := range keys - 1 {
			data[fmt.Sprintf("page-%d.html", i)] = strings.Repeat("<p>On sale now.</p>\n", 50)
		}
		return bundle{typed: []client.Object{configMap("pages", data)}}
	}
	return reconcilingTo(pages("1"), pages("2"), func() {})
}

// countingPasses searches a reconciler whose ConfigMaps are as it wants them, so that it writes only what the rival disturbs.
func countingPasses(ctx context.Context, objects, rounds int) (fmt.Stringer, error) {
	var settled bundle
	for i := range objects {
		settled.typed = append(settled.typed, configMap(fmt.Sprint("theme-", i), map[string]string{"theme": "light"}))
	}
	var count passes // There is one worker, so passes do not overlap.
	_, err := searching(func(int) harness.Scenario { return reconcilingTo(settled, settled, func() { count++ }) })(ctx, objects, rounds)
	return count, err
}
