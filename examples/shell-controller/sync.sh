#!/bin/sh
# One reconcile. The apply changes nothing if the copy is right, so it wakes nobody then.
set -eu

color=$(kubectl get configmap settings --ignore-not-found -o jsonpath='{.data.color}')
kubectl apply --server-side --force-conflicts --validate=false -f - <<MANIFEST
apiVersion: v1
kind: ConfigMap
metadata: {name: copy}
data: {color: "$color"}
MANIFEST
