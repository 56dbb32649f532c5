version: 1
name: file
description: a command that lists by label, then deletes by name
given:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: web, labels: {app: demo}}
command: [prune]
workloads: true
onlyMoves: [recreate-stranger]
expect: [deleted-replacement]
timeout: 1m
