apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: mirrors}
rules:
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: mirrors}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: mirrors}
subjects:
  - {kind: ServiceAccount, name: operator, namespace: default}
