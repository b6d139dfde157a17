# Four shards as an Indexed Job, and a suspended Job that merges them. docs/ci.md has the commands.
# The image is yours: it holds usurp, your system, and usurp.yaml in its working folder.
apiVersion: v1
kind: ConfigMap
metadata:
  name: usurp
data:
  # Change it for each run: it also names the run's folder on the volume.
  SEED: "1"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: usurp-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: usurp-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A failed shard is a finding. It is not retried, and it does not stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000 }
      containers:
        - name: usurp
          image: your-image
          command:
            - sh
            - -c
            - >-
              exec usurp --workload mixed --duration 20m --seed "$SEED"
              --shard "$(expr "$JOB_COMPLETION_INDEX" + 1)/4" --results "/results/$SEED/shards"
          envFrom: [{ configMapRef: { name: usurp } }]
          # No CPU limit: throttling shows up as stalls.
          resources:
            requests: { cpu: "2", memory: 2Gi }
          volumeMounts: [{ name: results, mountPath: /results }]
      volumes: [{ name: results, persistentVolumeClaim: { claimName: usurp-results } }]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: usurp-report
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000 }
      containers:
        - name: usurp
          image: your-image
          command:
            - sh
            - -c
            - >-
              exec usurp report "/results/$SEED"/shards/[0-9]*
              --results "/results/$SEED" --baseline /results/baseline.json
          envFrom: [{ configMapRef: { name: usurp } }]
          volumeMounts: [{ name: results, mountPath: /results }]
      volumes: [{ name: results, persistentVolumeClaim: { claimName: usurp-results } }]
