# helm template chart --include-crds | racer guard - sample.yaml --expect expected.yaml
version: 1
breakGlass:
  metadata:
    annotations: {example.com/allow-deletion: "true"}
users:
  - {name: operator, groups: [operators]}
tables:
  Vault/team/ledger:
    janitor: {delete: denied, collection: denied}
    operator: {delete: deleted, collection: deleted}
    "*": {break-glass: deleted, namespace: deleted, namespace-no-sa: deleted}
