# Four pods fuzz one repository, and each saves to a folder of its own.
# The image is yours: it holds manifestfuzz, the server's binaries and the charts.
apiVersion: batch/v1
kind: Job
metadata:
  name: manifestfuzz
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 1
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: fuzz
          image: registry.example.com/shop/charts-fuzz:1
          workingDir: /src
          # The index counts from 0, and shards from 1. Kubernetes turns $$ into $.
          command:
            - sh
            - -c
            - >-
              exec manifestfuzz fuzz ./... --time 1h --no-download --fail-on never
              --shard "$$((JOB_COMPLETION_INDEX + 1))/4" --corpus "/corpus/$JOB_COMPLETION_INDEX"
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
          volumeMounts:
            - name: corpus
              mountPath: /corpus
      volumes:
        - name: corpus
          persistentVolumeClaim:
            claimName: manifestfuzz-corpus
