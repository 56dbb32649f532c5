package install

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

func (p *pod) addFiles() error {
	o, volumes := p.Operator, p.workload.Spec.Template.Spec.Volumes
	o.Files = map[string][]byte{namespaceFile: []byte(o.Namespace)}
	env := map[string]string{}
	for _, variable := range o.Env {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	for _, mount := range p.container.VolumeMounts {
		i := slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			return fmt.Errorf("the pods of %s mount the volume %q, and do not have it", o.Name, mount.Name)
		}
		files, unfilled, err := p.content(volumes[i])
		if err != nil {
			return err
		}
		point, part, before := path.Join("/", mount.MountPath), path.Join("/", mount.SubPath+expand(mount.SubPathExpr, env)), len(o.Files)
		for name, content := range files {
			if rest, ok := strings.CutPrefix(path.Join("/", name)+"/", strings.TrimSuffix(part, "/")+"/"); ok {
				o.Files[path.Join(point, rest)] = content
			}
		}
		switch {
		case unfilled && part != "/":
			o.Certificates = appendNew(o.Certificates, path.Dir(point))
		case unfilled:
			o.Certificates = appendNew(o.Certificates, point)
		case len(o.Files) == before:
			o.Dirs = appendNew(o.Dirs, point)
		}
	}
	return nil
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// content returns a volume's files, and whether it has a Secret that is still to be filled.
func (p *pod) content(v corev1.Volume) (files map[string][]byte, unfilled bool, err error) {
	files = map[string][]byte{}
	for _, source := range projections(v) {
		switch {
		case source.ConfigMap != nil:
			ref := p.configMap(source.ConfigMap.Name)
			data, err := p.data(ref)
			if err != nil {
				return nil, false, err
			}
			if data == nil && !ptr.Deref(source.ConfigMap.Optional, false) {
				p.skip("the files of %s: the manifests do not have it", ref)
			}
			project(files, data, source.ConfigMap.Items)
		case source.Secret != nil:
			data, err := p.data(p.secret(source.Secret.Name))
			if err != nil {
				return nil, false, err
			}
			if slices.ContainsFunc(slices.Collect(maps.Values(data)), func(value []byte) bool { return len(value) > 0 }) {
				project(files, data, source.Secret.Items)
			} else {
				unfilled = true
			}
		case source.DownwardAPI != nil:
			for _, item := range source.DownwardAPI.Items {
				value, err := p.downward(item.FieldRef, item.ResourceFieldRef)
				if err != nil {
					return nil, false, err
				}
				files[item.Path] = []byte(value)
			}
		}
	}
	return files, unfilled, nil
}

// projections returns any volume of files as the projected one that equals it.
func projections(v corev1.Volume) []corev1.VolumeProjection {
	switch {
	case v.Projected != nil:
		return v.Projected.Sources
	case v.ConfigMap != nil:
		return []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items, Optional: v.ConfigMap.Optional,
		}}}
	case v.Secret != nil:
		return []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: v.Secret.SecretName}, Items: v.Secret.Items,
		}}}
	case v.DownwardAPI != nil:
		return []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.DownwardAPI.Items}}}
	}
	return nil
}

func project(files, data map[string][]byte, items []corev1.KeyToPath) {
	if len(items) == 0 {
		maps.Copy(files, data)
	}
	for _, item := range items {
		if content, ok := data[item.Key]; ok {
			files[item.Path] = content
		}
	}
}
