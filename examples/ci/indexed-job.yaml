# One fuzzing campaign in four pods. Each starts its own API server in memory,
# so it needs no access to the cluster that it runs in.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: racer-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: racer-fuzz
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard with a finding exits 1. Do not run it again, and let the others finish.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532}
      containers:
        - name: racer
          # An image of your own, whose entry point is a racer binary with your scenarios.
          image: registry.example.com/my-racer:1
          # The shard's index comes from JOB_COMPLETION_INDEX; its count must equal completions.
          args: [fuzz, --shard=4, --seed=20, --duration=1h, --out=/results]
          resources:
            limits: {cpu: "2", memory: 1Gi}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: racer-results}
