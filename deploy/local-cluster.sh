#!/bin/sh
# A standalone Spark master and one-core workers on loopback, until interrupted:
#
#   deploy/local-cluster.sh [PORT] [WORKERS]      then      --master spark://127.0.0.1:PORT
set -eu
port=${1:-7077}
workers=${2:-2}
SPARK_HOME=${SPARK_HOME:-$(python3 -c 'import pyspark; print(pyspark.__path__[0])')}
export SPARK_HOME SPARK_LOCAL_IP=127.0.0.1 SPARK_DAEMON_MEMORY=512m
# The REST server accepts jobs from anyone who can reach it.
export SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false
scratch=$(mktemp -d)
daemons=
trap 'kill $daemons 2>/dev/null; wait; rm -rf "$scratch"' EXIT
trap 'exit 0' INT TERM

start() {
    class=$1
    shift
    "$SPARK_HOME/bin/spark-class" "org.apache.spark.deploy.$class" --host 127.0.0.1 --webui-port 0 "$@" &
    daemons="$daemons $!"
}
start master.Master --port "$port"
# A worker that finds no master waits ten seconds before it tries again.
until python3 -c "import socket; socket.create_connection(('127.0.0.1', $port))" 2>/dev/null; do
    kill -0 $daemons
    sleep 0.5
done
for worker in $(seq "$workers"); do
    start worker.Worker --cores 1 --memory 2g --work-dir "$scratch/$worker" "spark://127.0.0.1:$port"
done
wait
