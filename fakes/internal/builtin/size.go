package builtin

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func limitConfigMap(_ context.Context, object runtime.Object) field.ErrorList {
	configMap := object.(*corev1.ConfigMap)
	return limitData(field.NewPath(""), sizeOf(configMap.Data)+sizeOf(configMap.BinaryData))
}

func limitSecret(_ context.Context, object runtime.Object) field.ErrorList {
	return limitData(field.NewPath("data"), sizeOf(object.(*corev1.Secret).Data))
}

func sizeOf[V string | []byte](data map[string]V) (size int) {
	for _, value := range data {
		size += len(value)
	}
	return size
}

func limitData(path *field.Path, size int) field.ErrorList {
	if size > corev1.MaxSecretSize {
		return field.ErrorList{field.TooLong(path, "", corev1.MaxSecretSize)}
	}
	return nil
}
