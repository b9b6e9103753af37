# Scores a growing folder every night, under the Kubeflow Spark operator.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata:
  name: spherere-predict
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  successfulRunHistoryLimit: 3
  failedRunHistoryLimit: 3
  template:
    type: Python
    pythonVersion: "3"
    mode: cluster
    image: spherere:latest
    sparkVersion: 4.3.0
    mainApplicationFile: local:///opt/spherere/jobs/predict.py
    arguments:
      - --model=s3://lexicon/trained/model
      - --pairs=s3://lexicon/incoming
      - --output=s3://lexicon/scored
      - --set=job.wait_seconds=300
    restartPolicy:  # a retry goes on from the blocks that are finished
      type: OnFailure
      onFailureRetries: 2
      onFailureRetryInterval: 60
      onSubmissionFailureRetries: 2
      onSubmissionFailureRetryInterval: 60
    driver:
      cores: 1
      memory: 1g
      memoryOverhead: 2g
      serviceAccount: spark-operator-spark
      envFrom:
        - secretRef: {name: spherere-storage}
    executor:
      instances: 4
      cores: 4
      memory: 1g
      memoryOverhead: 10g  # the work is in Python, outside the JVM's heap
      envFrom:
        - secretRef: {name: spherere-storage}
