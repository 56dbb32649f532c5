#!/bin/sh
# Deletes the expired ConfigMaps, each only if it is still what the list showed.
# A conflict fails the script, and the next run decides again.
set -eu

seen=$(kubectl get configmaps -l expired=true \
	-o jsonpath='{range .items[*]}{.metadata.namespace} {.metadata.name} {.metadata.uid} {.metadata.resourceVersion}{"\n"}{end}')
echo "$seen" | while read -r namespace name uid version; do
	[ -n "$name" ] || continue
	# kubectl delete has no flag for preconditions, so send the options as they are.
	printf '{"kind": "DeleteOptions", "apiVersion": "v1", "preconditions": {"uid": "%s", "resourceVersion": "%s"}}' "$uid" "$version" |
		kubectl delete --raw "/api/v1/namespaces/$namespace/configmaps/$name" -f -
done
