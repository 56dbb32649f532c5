version: 1
name: kube-controller-manager/replicaset
description: a ReplicaSet is scaled from two pods to one
command: exec kube-controller-manager --kubeconfig "$KUBECONFIG" --controllers replicaset-controller --leader-elect=false --secure-port 0
untilQuiet: true
given:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web}
    spec:
      replicas: 2
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          containers: [{name: web, image: nginx}]
change: kubectl scale replicaset web --replicas 1
collector: true
