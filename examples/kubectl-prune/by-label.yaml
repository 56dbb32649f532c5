# yaml-language-server: $schema=../../schema/scenario.v1.json
version: 1
name: kubectl-prune/by-label
description: kubectl lists by label, then deletes by name
setup: kubectl apply -f old.yaml
command: [kubectl, apply, -f, new.yaml, --prune, -l, app=demo]
expect: [deleted-replacement, deleted-unowned]
