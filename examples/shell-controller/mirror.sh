#!/bin/sh
# A controller that keeps the ConfigMap "copy" like "settings".
# It watches only "settings", so a copy that is edited or deleted stays that way.
set -eu

kubectl get configmaps --watch -o name --field-selector metadata.name=settings | while read -r _; do
	./sync.sh
done
