---
# Source: demo/crds/boxen.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boxen.example.com}
spec:
  group: example.com
  names: {kind: Box, plural: boxen, shortNames: [bx]}
  scope: Namespaced
  conversion: {strategy: Webhook}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: keep, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec:
  matchConstraints:
    resourceRules: [{operations: [DELETE], apiGroups: [example.com], resources: [boxen], apiVersions: [v1]}]
---
{apiVersion: example.com/v1, kind: Box, metadata: {name: a}}
---
{apiVersion: example.com/v1, kind: Box, metadata: {name: a, namespace: other}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader, namespace: team}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.metrics.example.com}}
---
{apiVersion: v1, kind: Pod, metadata: {name: smoke, annotations: {helm.sh/hook: test}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {generateName: migrate-, annotations: {helm.sh/hook: post-install}}}
---
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: web}}
