"""Scores a growing folder every night. Needs apache-airflow-providers-apache-spark."""

from datetime import UTC, datetime, timedelta

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG

ARGUMENTS = [
    "--model=s3://lexicon/trained/model",
    "--pairs=s3://lexicon/incoming",
    "--output=s3://lexicon/scored",
    "--set=job.wait_seconds=300",  # YARN is slow to start executors
]

# One run scores whatever is new, so missed nights need no catching up.
with DAG(
    "spherere_predict",
    schedule="0 2 * * *",
    start_date=datetime(2027, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
):
    SparkSubmitOperator(
        task_id="predict",
        application="/opt/spherere/jobs/predict.py",
        application_args=ARGUMENTS,
        properties_file="/opt/spherere/conf/spark/yarn.conf",
        retries=2,  # a retry goes on from the blocks that are finished
        retry_delay=timedelta(minutes=5),
    )
