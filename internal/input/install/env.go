package install

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/internal/kube"
)

// pod does for the operator's container what a kubelet would.
type pod struct {
	*reader
	workload  *workload
	container *corev1.Container
}

func (p *pod) addEnv() error {
	env := map[string]string{}
	for _, from := range p.container.EnvFrom {
		var source kube.Ref
		var optional *bool
		if from.ConfigMapRef != nil {
			source, optional = p.configMap(from.ConfigMapRef.Name), from.ConfigMapRef.Optional
		} else if from.SecretRef != nil {
			source, optional = p.secret(from.SecretRef.Name), from.SecretRef.Optional
		}
		data, err := p.data(source)
		if err != nil {
			return err
		}
		if data == nil && !ptr.Deref(optional, false) {
			p.skip("the variables of %s: the manifests do not have it", source)
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range p.container.Env {
		value, found, err := p.value(variable, env)
		if err != nil {
			return err
		}
		if found {
			env[variable.Name] = value
		}
	}
	o := p.Operator
	for _, name := range slices.Sorted(maps.Keys(env)) {
		o.Env = append(o.Env, name+"="+env[name])
	}
	for _, word := range p.container.Command {
		o.Command = append(o.Command, expand(word, env))
	}
	for _, word := range p.container.Args {
		o.Args = append(o.Args, expand(word, env))
	}
	return nil
}

func (p *pod) value(variable corev1.EnvVar, env map[string]string) (value string, found bool, err error) {
	var (
		source   kube.Ref
		key      string
		optional *bool
	)
	switch from := variable.ValueFrom; {
	case from == nil:
		return expand(variable.Value, env), true, nil
	case from.FieldRef != nil, from.ResourceFieldRef != nil:
		value, err = p.downward(from.FieldRef, from.ResourceFieldRef)
		return value, true, err
	case from.ConfigMapKeyRef != nil:
		source, key, optional = p.configMap(from.ConfigMapKeyRef.Name), from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional
	case from.SecretKeyRef != nil:
		source, key, optional = p.secret(from.SecretKeyRef.Name), from.SecretKeyRef.Key, from.SecretKeyRef.Optional
	}
	data, err := p.data(source)
	content, found := data[key]
	if !found && !ptr.Deref(optional, false) {
		p.skip("the variable %s: the manifests do not have its value", variable.Name)
	}
	return string(content), found, err
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand leaves a reference to an unknown variable as it is, and takes $$ for $.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func (p *pod) configMap(name string) kube.Ref {
	return kube.Ref{Kind: kube.ConfigMapKind.Kind, Namespace: p.workload.Namespace, Name: name}
}

func (p *pod) secret(name string) kube.Ref {
	return kube.Ref{Kind: kube.SecretKind.Kind, Namespace: p.workload.Namespace, Name: name}
}

// data returns the content of a ConfigMap or a Secret, or nil if there is none.
func (p *pod) data(source kube.Ref) (map[string][]byte, error) {
	o, ok := p.named[source]
	if !ok {
		return nil, nil
	}
	var (
		secret    corev1.Secret
		configMap corev1.ConfigMap
		into      any = &configMap
	)
	if source.Kind == kube.SecretKind.Kind {
		into = &secret
	}
	err := o.Decode(into)
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	maps.Copy(data, configMap.BinaryData)
	for _, texts := range []map[string]string{secret.StringData, configMap.Data} {
		for key, text := range texts {
			data[key] = []byte(text)
		}
	}
	return data, err
}
