$schema: ../../../../../schema/scenario.v1.json
version: 1
name: everything
description: every key of version 1
command: [sh, -c, exit 0]
setup: exit 0
env: {MODE: "on"}
given:
  - widget.yaml
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: web}
    immutable: no
crds: [crd.yaml]
moves:
  - name: merge
    target: {apiVersion: v1, kind: ConfigMap, name: web}
    patch: {data: {merged: "1"}}
  - name: add
    target: {apiVersion: example.com/v1, kind: Widget, namespace: team, name: big, subresource: status}
    patch: [{op: add, path: /status, value: {phase: Ready}}]
  - name: apply
    manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {applied: "1"}}
  - name: recreate
    manifest: widget.yaml
    recreate: true
onlyMoves: [recreate, crash]
subjectOnly: [{kind: Widget, fields: [spec.size]}]
ignore: [{namespace: kube-*}]
raceHelmRecords: true
protect: [{kind: Deployment.apps, name: "db-?"}]
protectStrangers: true
own: [{labels: app=demo}]
allow: [{kind: lost-write, objects: {kind: ConfigMap}, reason: the last writer wins}]
expect: [deleted-replacement]
expectDeeper: [leaked]
staleReads: true
faults: true
collector: true
collectorInGaps: true
backend: fake
attempts: 5
timeout: 90s
maxCalls: 200
