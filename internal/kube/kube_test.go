package kube_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/racer/racer/internal/fieldpath"
	"github.com/racer/racer/internal/kube"
	mt "github.com/racer/racer/internal/model/modeltest"
)

func TestABodyReadsAlikeInEveryEncoding(t *testing.T) {
	web := corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web", GenerateName: "we", UID: "1"}, Data: map[string]string{"size": "small"},
	}
	list := &corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "more"}, Items: []corev1.ConfigMap{web, web}}
	want := kube.Identity{Namespace: "default", Name: "web", GenerateName: "we", UID: "1"}
	for _, info := range scheme.Codecs.SupportedMediaTypes() {
		encoder := scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion)
		body := []byte(runtime.EncodeOrDie(encoder, &web))
		var again corev1.ConfigMap
		converted, err := kube.AsJSON(body)
		if err != nil || json.Unmarshal(converted, &again) != nil || !equality.Semantic.DeepEqual(web, again) || kube.IdentityIn(body) != want {
			t.Errorf("%s gives %s and %+v: %v", info.MediaType, converted, kube.IdentityIn(body), err)
		}
		// Only requests come as YAML.
		if body = []byte(runtime.EncodeOrDie(encoder, list)); info.MediaType != runtime.ContentTypeYAML {
			if !slices.Equal(kube.IdentitiesIn(body), []kube.Identity{want, want}) || kube.ListMetaIn(body) != list.ListMeta {
				t.Errorf("a list in %s gives %+v and %+v", info.MediaType, kube.IdentitiesIn(body), kube.ListMetaIn(body))
			}
		}
	}
	if got := kube.IdentitiesIn([]byte(`{"kind":"Table","rows":[{"object":{"metadata":{"name":"web"}}}]}`)); !slices.Equal(got, []kube.Identity{{Name: "web"}}) {
		t.Errorf("a table gives %+v", got)
	}
	for _, body := range []string{"", "{", "[1]", "k8s\x00\xff"} {
		if kube.IdentityIn([]byte(body)) != (kube.Identity{}) || kube.IdentitiesIn([]byte(body)) != nil {
			t.Errorf("%q is taken for an object", body)
		}
	}
}

func TestWhatASelectorPicks(t *testing.T) {
	ref, o := kube.Ref{Group: "apps", Kind: "Deployment", Namespace: "prod", Name: "web-1"}, mt.Object("web-1", mt.Set("metadata.labels.app", "demo"))
	demo := labels.Set{"app": "demo"}.AsSelector()
	for _, c := range []struct {
		selector kube.Selector
		want     bool
	}{
		{kube.Selector{}, true},
		{kube.Selector{Kind: "Deployment.apps", Namespace: "p*", Name: "web-?", Labels: demo}, true},
		{kube.Selector{Kind: "deploy", Kinds: []schema.GroupKind{kube.KindOf(ref)}}, true},
		{kube.Selector{Kind: "Deployment.example.com"}, false},
		{kube.Selector{Name: "web"}, false},
		{kube.Selector{Namespace: "default"}, false},
		{kube.Selector{Labels: labels.Set{"app": "other"}.AsSelector()}, false},
	} {
		if c.selector.Matches(ref, o) != c.want {
			t.Errorf("want %s to pick it: %v", c.selector, c.want)
		}
	}
	if (kube.Selector{Labels: demo}).Matches(ref, nil) {
		t.Error("an absent object has labels")
	}
	spec := kube.Selectors{{Fields: []fieldpath.Path{mt.Path("spec")}}}
	if spec.Whole(ref, o) || !spec.AnyPart(ref, o) || !spec.Field(ref, o, mt.Path("spec.replicas")) || spec.Field(ref, o, mt.Path("specification")) {
		t.Error("want a selector with a field to pick what lies below that, and no more")
	}
}

// discovery is a server that offers the kinds which it is given, in the group "a.example".
type discovery struct{ resources []string }

func (d *discovery) RoundTrip(request *http.Request) (*http.Response, error) {
	offered := `"resources":[` + strings.Join(d.resources, ",") + `]`
	body := `{"items":[{"metadata":{"name":"a.example"},"versions":[{"version":"v2",` + offered + `},{"version":"v1",` + offered + `}]}]}`
	return kube.Reply{Status: http.StatusOK, Body: []byte(body)}.Response(request), nil
}

func TestACatalogLearnsOfAKindThatComesLater(t *testing.T) {
	server, widget := &discovery{}, schema.GroupKind{Group: "a.example", Kind: "Widget"}
	catalog := kube.NewCatalog(server)
	if _, err := catalog.ByKind(widget); !errors.As(err, new(*kube.UnknownKindError)) {
		t.Fatalf("got %v", err)
	}
	server.resources = []string{`{"resource":"widgets","singularResource":"widget","shortNames":["wd"],"scope":"Namespaced","responseKind":{"kind":"Widget"}}`}
	resource, err := catalog.ByKind(widget)
	if err != nil || resource.Version != "v2" || !resource.Namespaced || !catalog.Serves(widget.WithVersion("v1")) || catalog.Serves(widget.WithVersion("v3")) {
		t.Errorf("got %+v, %v", resource, err)
	}
	for word, want := range map[string]bool{"Widget": true, "WIDGETS": true, "wd": true, "widgets.a.example": true, "widgets.b.example": false, "widg": false} {
		if kinds, err := catalog.Spelt(word); err != nil || slices.Contains(kinds, widget) != want {
			t.Errorf("%q spells %v: %v", word, kinds, err)
		}
	}
}

func TestARefusalIsAnAPIErrorWhateverItsBody(t *testing.T) {
	if err := kube.ErrorReply(apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("no"))).Err(); !apierrors.IsConflict(err) {
		t.Errorf("a conflict gives %v", err)
	}
	if err := (kube.Reply{Status: http.StatusNotFound, Body: []byte("no such page")}).Err(); !apierrors.IsNotFound(err) || !strings.Contains(err.Error(), "no such page") {
		t.Errorf("plain text gives %v", err)
	}
}
