package builtin

import (
	"io"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/kinds"
)

type message interface {
	runtime.Object
	Reset()
	Size() int
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// storageCodec stores objects as bare protobuf. The key already says what kind they are.
type storageCodec struct{ storedAs *conversion }

func (c storageCodec) Identifier() runtime.Identifier { return "fake-storage" }

func (c storageCodec) Encode(object runtime.Object, w io.Writer) error {
	stored := object.(message)
	if c.storedAs != nil {
		stored = c.storedAs.newStored()
		c.storedAs.toStored(object, stored)
	}
	data, err := stored.Marshal()
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return err
}

// Decode fills in defaults, as a real server does: for a status that was cleared, and for what protobuf drops.
func (c storageCodec) Decode(data []byte, _ *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	out := into.(message)
	out.Reset()
	if c.storedAs == nil {
		err := out.Unmarshal(data)
		kinds.Default(out)
		// A Quantity caches its text when first encoded. Do that now, before lists share the object.
		out.Size()
		return into, nil, err
	}
	stored := c.storedAs.newStored()
	err := stored.Unmarshal(data)
	kinds.Default(stored)
	c.storedAs.fromStored(stored, into)
	return into, nil, err
}
