apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, singular: widget, kind: Widget, listKind: WidgetList, shortNames: [wd]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: &subresources
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      selectableFields: &fields
        - jsonPath: .spec.color
      additionalPrinterColumns:
        - {name: Color, type: string, jsonPath: .spec.color}
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - {rule: "self.replicas <= 5", message: at most five replicas}
              properties:
                color: {type: string, enum: [red, green, blue]}
                replicas: {type: integer, default: 1}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      port: {type: integer}
            status:
              type: object
              properties:
                replicas: {type: integer, minimum: 0}
                phase: {type: string}
    - name: v1beta1
      served: true
      storage: false
      subresources: *subresources
      selectableFields: *fields
      schema: *schema
