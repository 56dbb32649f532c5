package relay

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/internal/kube"
)

// addresses turns the clientConfig of a webhook into one that leads to the listener, and back.
type addresses struct {
	// prefix starts each URL. The rest of it holds the service or the URL that it stands for.
	prefix string
	// authority is added to each CA bundle. An operator may inject its own, and expect to find that.
	authority []byte
}

// divert also takes the part of a clientConfig that a patch has.
func (a addresses) divert(config map[string]any) {
	if config["service"] != nil || config["url"] != nil {
		original := map[string]any{"service": config["service"], "url": config["url"]}
		delete(config, "service")
		config["url"] = a.prefix + base64.RawURLEncoding.EncodeToString(kube.JSON(original))
	}
	config["caBundle"] = append(bundleOf(config), a.authority...)
}

func (a addresses) restore(config map[string]any) {
	address, _ := config["url"].(string)
	original, ours := a.originalOf(address)
	if !ours {
		return
	}
	original.CABundle = bytes.TrimSuffix(bundleOf(config), a.authority)
	clear(config)
	_ = json.Unmarshal(kube.JSON(original), &config) // It is a JSON object.
}

func bundleOf(config map[string]any) []byte {
	encoded, _ := config["caBundle"].(string)
	bundle, _ := base64.StdEncoding.DecodeString(encoded)
	return bundle
}

func (a addresses) originalOf(address string) (original admissionv1.WebhookClientConfig, ours bool) {
	encoded, ours := strings.CutPrefix(address, a.prefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ours || err != nil || json.Unmarshal(data, &original) != nil {
		return original, false
	}
	if service := original.Service; service != nil && service.Port == nil {
		service.Port = new(int32(443))
	}
	return original, true
}

// webhookAt returns the URL that the server would have called in place of this one.
func (a addresses) webhookAt(address string) (*url.URL, bool) {
	original, ours := a.originalOf(address)
	if s := original.Service; ours && s != nil {
		original.URL = new(fmt.Sprintf("https://%s.%s.svc:%d%s", s.Name, s.Namespace, *s.Port, ptr.Deref(s.Path, "")))
	}
	target, err := url.Parse(ptr.Deref(original.URL, ""))
	return target, ours && err == nil
}

// rewritten returns the JSON of a webhook configuration, a CRD or a list of either, with each clientConfig changed.
func rewritten(data []byte, change func(config map[string]any)) ([]byte, error) {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, err
	}
	for _, path := range [][]string{{"webhooks", "clientConfig"}, {"spec", "conversion", "webhook", "clientConfig"}} {
		visit(object, path, change)
		visit(object["items"], path, change)
	}
	return json.Marshal(object)
}

// visit goes into each element of the lists on its path.
func visit(value any, path []string, change func(map[string]any)) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			visit(element, path, change)
		}
	case map[string]any:
		if len(path) == 0 {
			change(value)
		} else {
			visit(value[path[0]], path[1:], change)
		}
	}
}
