version: 1
name: kube-controller-manager/ttl
description: a finished Job is deleted once its time to live is over
command: exec kube-controller-manager --kubeconfig "$KUBECONFIG" --controllers ttl-after-finished-controller --leader-elect=false --secure-port 0
untilQuiet: true
given:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: report}
    spec:
      ttlSecondsAfterFinished: 60
      template:
        spec:
          restartPolicy: Never
          containers: [{name: report, image: busybox}]
    status:
      startTime: "2025-01-01T00:00:00Z"
      completionTime: "2025-01-01T00:01:00Z"
      succeeded: 1
      conditions:
        - {type: SuccessCriteriaMet, status: "True", lastTransitionTime: "2025-01-01T00:01:00Z"}
        - {type: Complete, status: "True", lastTransitionTime: "2025-01-01T00:01:00Z"}
moves:
  - name: keep it for decades
    target: {apiVersion: batch/v1, kind: Job, name: report}
    patch:
      spec: {ttlSecondsAfterFinished: 2000000000}
# The simulated workloads would delete the Job first.
workloads: false
expect: [deleted-unowned]
