package kube

import (
	"bytes"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

var protobufMagic = []byte("k8s\x00")

// Identity is the part of an object's metadata that says which object it is.
type Identity struct {
	Name         string `json:"name"`
	GenerateName string `json:"generateName"`
	Namespace    string `json:"namespace"`
	UID          string `json:"uid"`
}

type identified struct {
	Metadata Identity `json:"metadata"`
}

func identityOf(m *metav1.ObjectMeta) Identity {
	return Identity{Name: m.Name, GenerateName: m.GenerateName, Namespace: m.Namespace, UID: string(m.UID)}
}

func unwrapProtobuf(body []byte) ([]byte, bool) {
	var envelope runtime.Unknown
	data, ok := bytes.CutPrefix(body, protobufMagic)
	if !ok || envelope.Unmarshal(data) != nil {
		return nil, false
	}
	return envelope.Raw, true
}

// IdentityIn reads the identity of the object in a JSON, YAML or protobuf body.
// It is empty if the body holds none; the server will say what is wrong with that.
func IdentityIn(body []byte) Identity {
	if raw, ok := unwrapProtobuf(body); ok {
		// Every stored kind has its metadata in field 1.
		var object metav1.PartialObjectMetadata
		if object.Unmarshal(raw) != nil {
			return Identity{}
		}
		return identityOf(&object.ObjectMeta)
	}
	var object identified
	if json.Unmarshal(body, &object) != nil && yaml.Unmarshal(body, &object) != nil {
		return Identity{}
	}
	return object.Metadata
}

// IdentitiesIn reads the identities of the objects in a list or a table.
func IdentitiesIn(body []byte) []Identity {
	var found []Identity
	if raw, ok := unwrapProtobuf(body); ok {
		var list metav1.PartialObjectMetadataList
		if list.Unmarshal(raw) != nil {
			return nil
		}
		for i := range list.Items {
			found = append(found, identityOf(&list.Items[i].ObjectMeta))
		}
		return found
	}
	var list struct {
		Items []identified `json:"items"`
		Rows  []struct {
			Object identified `json:"object"`
		} `json:"rows"`
	}
	if json.Unmarshal(body, &list) != nil {
		return nil
	}
	for _, item := range list.Items {
		found = append(found, item.Metadata)
	}
	for _, row := range list.Rows {
		found = append(found, row.Object.Metadata)
	}
	return found
}

// ListMetaIn reads the version and the continue token of a list or a table.
func ListMetaIn(body []byte) metav1.ListMeta {
	var list metav1.PartialObjectMetadataList
	if raw, ok := unwrapProtobuf(body); ok {
		_ = list.Unmarshal(raw) // What cannot be read has neither.
		return list.ListMeta
	}
	var plain struct {
		Metadata metav1.ListMeta `json:"metadata"`
	}
	_ = json.Unmarshal(body, &plain)
	return plain.Metadata
}

// AsJSON converts a JSON, YAML or protobuf body to JSON.
func AsJSON(body []byte) ([]byte, error) {
	if json.Valid(body) {
		return body, nil
	}
	if !bytes.HasPrefix(body, protobufMagic) {
		return yaml.YAMLToJSON(body)
	}
	object, kind, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("reading a protobuf body: %w", err)
	}
	object.GetObjectKind().SetGroupVersionKind(*kind)
	return json.Marshal(object)
}
