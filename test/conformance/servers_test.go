package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/racer/racer/fakes"
	"github.com/racer/racer/internal/controlplane"
)

const (
	jsonPatch      = "application/json-patch+json"
	mergePatch     = "application/merge-patch+json"
	strategicPatch = "application/strategic-merge-patch+json"
	applyPatch     = "application/apply-patch+yaml"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	defer controlplane.StopShared()
	m.Run()
}

// object is a JSON object.
type object = map[string]any

// pair is the two servers, each with the Widget CRD.
type pair struct {
	real, fake *server
	inMemory   *fakes.Server
	// settle waits until the real server acts on the namespaces and CRDs that it has stored.
	settle func()
	// reset returns both to the state in which they were handed out.
	reset func()
}

type server struct {
	t      *testing.T
	config *rest.Config
	client *http.Client
}

func startPair(t *testing.T) pair {
	t.Helper()
	manifest, err := os.ReadFile("../../fakes/testdata/crds/widgets.yaml")
	check(t, err)
	crd := &apiextensionsv1.CustomResourceDefinition{}
	check(t, yaml.Unmarshal(manifest, crd))

	plane, err := controlplane.Shared(t.Context())
	check(t, err)
	release, err := plane.Acquire(t.Context())
	check(t, err)
	t.Cleanup(release)
	check(t, plane.InstallCRDs(t.Context(), crd))
	realStart, err := plane.Snapshot(t.Context())
	check(t, err)

	fake, err := fakes.New(fakes.WithCRDs(crd))
	check(t, err)
	t.Cleanup(fake.Close)
	fakeStart := fake.Snapshot()

	settle := func() { check(t, plane.Settle(t.Context())) }
	return pair{real: connect(t, plane.Config()), fake: connect(t, fake.Config()), inMemory: fake, settle: settle, reset: func() {
		check(t, plane.Restore(t.Context(), realStart))
		fake.Restore(fakeStart)
	}}
}

func connect(t *testing.T, config *rest.Config) *server {
	client, err := rest.HTTPClientFor(config)
	check(t, err)
	return &server{t: t, config: config, client: client}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call is one HTTP request. Its body is sent as JSON unless contentType is protobuf.
type call struct {
	method, path        string
	contentType, accept string
	body                any
}

type reply struct {
	Code int
	Body object
}

func (s *server) open(ctx context.Context, c call) *http.Response {
	s.t.Helper()
	var body []byte
	if c.body != nil {
		body = s.encode(c)
	}
	req, err := http.NewRequestWithContext(ctx, c.method, strings.TrimSuffix(s.config.Host, "/")+c.path, bytes.NewReader(body))
	check(s.t, err)
	req.Header.Set("User-Agent", "conformance")
	req.Header.Set("Content-Type", c.contentType)
	req.Header.Set("Accept", c.accept)
	response, err := s.client.Do(req)
	check(s.t, err)
	return response
}

func (s *server) encode(c call) []byte {
	data, err := json.Marshal(c.body)
	check(s.t, err)
	if c.contentType != runtime.ContentTypeProtobuf {
		return data
	}
	typed, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
	check(s.t, err)
	format, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	data, err = runtime.Encode(format.Serializer, typed)
	check(s.t, err)
	return data
}

func (s *server) do(c call) reply {
	s.t.Helper()
	response := s.open(s.t.Context(), c)
	defer response.Body.Close()
	return s.read(response)
}

func (s *server) read(response *http.Response) reply {
	s.t.Helper()
	data, err := io.ReadAll(response.Body)
	check(s.t, err)
	if response.Header.Get("Content-Type") == runtime.ContentTypeProtobuf {
		typed, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
		check(s.t, err)
		data, err = json.Marshal(typed)
		check(s.t, err)
	}
	r := reply{Code: response.StatusCode}
	if json.Unmarshal(data, &r.Body) != nil {
		r.Body = object{"text": string(data)}
	}
	return r
}

func (s *server) send(method, path string, body any) reply {
	s.t.Helper()
	return s.do(call{method: method, path: path, body: body})
}

func (s *server) patch(patchType, path string, body any) reply {
	s.t.Helper()
	return s.do(call{method: http.MethodPatch, path: path, contentType: patchType, body: body})
}

// at returns the value at a path, or nil.
func at(value any, path ...string) any {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}

func text(value any, path ...string) string {
	s, _ := at(value, path...).(string)
	return s
}

func items(value any, path ...string) []any {
	list, _ := at(value, path...).([]any)
	return list
}

// parse reads YAML that the test itself holds.
func parse(source string) object {
	var parsed object
	if err := yaml.Unmarshal([]byte(source), &parsed); err != nil {
		panic(source + ": " + err.Error())
	}
	return parsed
}

// merged lays copies of objects over each other.
func merged(layers ...object) object {
	out := object{}
	for _, layer := range layers {
		for key, value := range layer {
			if nested, ok := value.(object); ok {
				below, _ := out[key].(object)
				value = merged(below, nested)
			}
			out[key] = value
		}
	}
	return out
}
