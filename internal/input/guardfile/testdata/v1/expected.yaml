version: 1
namespace: team
breakGlass:
  metadata:
    labels:
      doomed: "yes"
      keep: null
users:
  - name: "on"
    groups: [ops]
    ownRoles: true
tables:
  Secret/team/vault:
    '*': {owner: hangs, crd: denied}
    "on": {delete: deleted}
