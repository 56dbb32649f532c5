#!/bin/sh
# A controller that keeps the ConfigMap "copy" like "settings". It watches what it writes too.
set -eu

kubectl get configmaps --watch -o name | while read -r _; do
	./sync.sh
done
