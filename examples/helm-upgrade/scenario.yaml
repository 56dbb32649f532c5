# yaml-language-server: $schema=../../schema/scenario.v1.json
version: 1
name: helm-upgrade
description: an upgrade drops an object from the release
setup: helm install demo ./chart --set retired=true
command: [helm, upgrade, demo, ./chart, --set, retired=false]
moves:
  # helm reads this annotation just before it deletes.
  - name: mark it to be kept
    target: {apiVersion: v1, kind: ConfigMap, name: retired}
    patch:
      metadata:
        annotations: {helm.sh/resource-policy: keep}
expect: [deleted-replacement, deleted-unowned]
