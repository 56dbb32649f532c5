package relay

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdscheme "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/scheme"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/racer/racer/internal/kube"
)

// namesWebhooks matches the paths of the resources that say where a webhook is.
var namesWebhooks = regexp.MustCompile(`^/apis/(admissionregistration\.k8s\.io/\w+/\w+webhookconfigurations|apiextensions\.k8s\.io/\w+/customresourcedefinitions)(/|$)`)

// RoundTrip sends a client's request to the server.
func (r *Relay) RoundTrip(request *http.Request) (*http.Response, error) {
	if !namesWebhooks.MatchString(path.Clean(request.URL.Path)) || request.Method == http.MethodGet && request.URL.Query().Get("watch") == "true" {
		return r.exchange(request)
	}
	reply, err := r.translate(request.Clone(request.Context()))
	if err != nil {
		return nil, err
	}
	return reply.Response(request), nil
}

// Diverted returns a CRD as the server is to store it.
func (r *Relay) Diverted(crd *apiextensionsv1.CustomResourceDefinition) (*apiextensionsv1.CustomResourceDefinition, error) {
	data, err := rewritten(kube.JSON(crd), r.addresses.divert)
	if err != nil {
		return nil, err
	}
	diverted := &apiextensionsv1.CustomResourceDefinition{}
	return diverted, json.Unmarshal(data, diverted)
}

// translate changes the request, which is its own.
func (r *Relay) translate(request *http.Request) (kube.Reply, error) {
	// Clients read a reply by its own type.
	accepted := slices.DeleteFunc(strings.Split(request.Header.Get("Accept"), ","), func(format string) bool { return !strings.Contains(format, runtime.ContentTypeJSON) })
	request.Header.Set("Accept", strings.Join(append(accepted, runtime.ContentTypeJSON), ","))
	if request.Body != nil && request.Method != http.MethodGet && request.Method != http.MethodDelete {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return kube.Reply{}, err
		}
		if request.Header.Get("Content-Type") == string(types.JSONPatchType) {
			return r.patch(request, body)
		}
		if err := r.setBody(request, body); err != nil {
			return kube.ErrorReply(apierrors.NewBadRequest(err.Error())), nil
		}
	}
	reply, err := kube.Exchange(exchanger{r}, request)
	if err == nil && reply.OK() && bytes.Contains(reply.Body, []byte(r.addresses.prefix)) {
		reply.Header.Del("Content-Length")
		reply.Body, err = rewritten(reply.Body, r.addresses.restore)
	}
	return reply, err
}

type exchanger struct{ *Relay }

func (e exchanger) RoundTrip(request *http.Request) (*http.Response, error) {
	return e.exchange(request)
}

func (r *Relay) setBody(request *http.Request, body []byte) error {
	data, err := kube.AsJSON(body)
	if err != nil {
		// client-go's scheme lacks CRDs.
		crd, kind, crdErr := crdscheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
		if crdErr != nil {
			return err
		}
		crd.GetObjectKind().SetGroupVersionKind(*kind)
		data = kube.JSON(crd)
	}
	if data, err = rewritten(data, r.addresses.divert); err != nil {
		return err
	}
	if request.Method != http.MethodPatch {
		request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(data))
	return nil
}

// patch makes a JSON patch into an update, since its operations are about the object as clients see it.
func (r *Relay) patch(request *http.Request, body []byte) (kube.Reply, error) {
	operations, err := jsonpatch.DecodePatch(body)
	if err != nil {
		return kube.ErrorReply(apierrors.NewBadRequest(err.Error())), nil
	}
	get := request.Clone(request.Context())
	get.Method, get.Body, get.GetBody, get.ContentLength = http.MethodGet, nil, nil, 0
	get.Header.Del("Accept")
	stored, err := r.translate(get)
	if err != nil || !stored.OK() {
		return stored, err
	}
	patched, err := operations.Apply(stored.Body)
	if err != nil {
		return kube.ErrorReply(apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)), nil
	}
	request.Method, request.Body = http.MethodPut, io.NopCloser(bytes.NewReader(patched))
	request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	return r.translate(request)
}
