apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1alpha1
      served: false
      storage: false
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size, color]
              properties:
                size: {type: integer}
                color: {type: string, default: red}
                note: {type: string}
                extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              required: [phase]
              properties:
                phase: {type: string}
