apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: deletes}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: deletes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: deletes}
subjects:
  - {kind: ServiceAccount, name: operator, namespace: default}
