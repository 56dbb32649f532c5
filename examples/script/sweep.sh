#!/bin/sh
# Deletes the expired ConfigMaps. By the time of the delete, a name may be someone else's.
set -eu

names=$(kubectl get configmaps -l expired=true -o name)
for name in $names; do
	kubectl delete "$name" --ignore-not-found
done
