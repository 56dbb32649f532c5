namespace: website-system
resources:
  - ../crd
  - ../rbac
  - ../manager
  - ../webhook
