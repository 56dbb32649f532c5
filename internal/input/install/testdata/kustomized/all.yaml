apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  version: v1
  names: {kind: Widget, plural: widgets}
  subresources: {status: {}}
  conversion: {strategy: None, webhookClientConfig: {caBundle: "${CA}"}}
  validation:
    openAPIV3Schema:
      properties:
        metadata: {type: object, properties: {labels: {type: object}}}
        spec: {type: object}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: account}
---
apiVersion: v1
kind: Secret
metadata: {name: token}
stringData: {token: hush}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: one}
spec:
  template:
    metadata: {labels: {app: one}}
    spec:
      serviceAccountName: account
      containers:
        - {name: kube-rbac-proxy}
        - name: main
          image: widgets
          command: [/manager]
          args: ["--level=$(C_level)", "--in=$(NS)", "$$(NS)", "$(UNSET)"]
          ports: [{name: hooks, containerPort: 9443}]
          resources: {limits: {memory: 64Mi}}
          envFrom: [{prefix: C_, configMapRef: {name: settings}}]
          env:
            - {name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
            - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: token}}}
            - {name: NONE, valueFrom: {secretKeyRef: {name: token, key: none, optional: true}}}
            - {name: URL, value: "$(NS)/$(TOKEN)"}
          volumeMounts:
            - {name: settings, mountPath: /etc/all}
            - {name: settings, mountPath: /level.txt, subPath: level}
            - {name: pod, mountPath: /etc/pod/}
            - {name: certs, mountPath: /certs}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: certs, secret: {secretName: serving}}
        - {name: scratch, emptyDir: {}}
        - name: pod
          projected:
            sources:
              - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
              - secret: {name: token, items: [{key: token, path: in/token}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: two}
spec:
  template:
    metadata: {labels: {app: two}}
    spec: {containers: [{name: main}]}
---
apiVersion: v1
kind: Service
metadata: {name: one}
spec: {selector: {app: one}, ports: [{port: 443, targetPort: hooks}]}
---
apiVersion: v1
kind: Service
metadata: {name: two}
spec: {selector: {app: two}, ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: hooks}
webhooks:
  - {name: other.example.com, clientConfig: {service: {name: two, namespace: default}}}
  - {name: own.example.com, clientConfig: {caBundle: "${CA}", service: {name: one, namespace: default}}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: whole}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: of-it}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: part, labels: {part: of-it}}
rules: [{verbs: [watch], apiGroups: [example.com], resources: [widgets]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: whole}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: whole}
subjects: [{kind: ServiceAccount, name: account}]
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: Role
metadata: {name: secrets}
rules: [{verbs: [get], apiGroups: [""], resources: [secrets]}]
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: RoleBinding
metadata: {name: secrets}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: secrets}
subjects: [{kind: Group, name: "system:serviceaccounts:widgets"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: view}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: User, name: "system:serviceaccount:widgets:w-account"}]
