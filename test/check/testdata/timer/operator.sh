# It keeps a ConfigMap, which it does not watch.
sync() { kubectl get configmap kept || kubectl create configmap kept; }
while sleep "$every"; do sync; done &
kubectl get widgets --watch -o name | while read -r _; do sync; done
