# yaml-language-server: $schema=../../schema/scenario.v1.json
version: 1
name: kubectl-prune/applyset
description: kubectl lists the members of an ApplySet, then deletes by name
env:
  KUBECTL_APPLYSET: "true"
setup: kubectl apply -f old.yaml --prune --applyset demo -n default
command: [kubectl, apply, -f, new.yaml, --prune, --applyset, demo, -n, default]
expect:
  - deleted-replacement
  - deleted-unowned
  # kubectl checks that the parent Secret is this ApplySet's, then applies to it with no precondition.
  - wrote-replacement
  - lost-write
