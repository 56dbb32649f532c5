# Who may delete a vault, besides the group "operators".
controllers:
  - system:serviceaccount:kube-system:generic-garbage-collector
  - system:serviceaccount:kube-system:namespace-controller
  - system:kube-controller-manager
