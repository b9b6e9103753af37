# An image for drivers and executors, on Kubernetes or anywhere.
#
#   docker build -f deploy/Dockerfile -t spherere .
#   docker build -f deploy/Dockerfile -t spherere:cuda --build-arg DEVICE=cuda .
ARG DEVICE=cpu
# It must be the release that pyspark below is.
ARG SPARK_IMAGE=apache/spark:4.0.1

FROM ${SPARK_IMAGE} AS spark

FROM ubuntu:24.04 AS cpu
ENV TORCH_INDEX=https://download.pytorch.org/whl/cpu HOROVOD_OPTIONS=""

# The development image has the compiler and the NCCL headers that Horovod builds against.
FROM nvidia/cuda:13.0.1-devel-ubuntu24.04 AS cuda
ENV TORCH_INDEX=https://download.pytorch.org/whl/cu130 HOROVOD_OPTIONS=--nccl

FROM ${DEVICE}
ARG PYSPARK=pyspark==4.0.1
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        build-essential ca-certificates gosu libnss-wrapper openjdk-17-jre-headless procps python3-dev python3-venv tini \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv \
    && useradd --uid 185 --create-home spark
ENV PATH=/opt/venv/bin:/opt/spark/bin:$PATH SPARK_HOME=/opt/spark PYSPARK_PYTHON=/opt/venv/bin/python
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" torch==2.13.0
COPY --from=spark --chown=spark /opt/spark /opt/spark
COPY --from=spark /opt/entrypoint.sh /opt/entrypoint.sh
COPY pyproject.toml README.md LICENSE /opt/spherere/
COPY spherere /opt/spherere/spherere
COPY jobs /opt/spherere/jobs
RUN pip install --no-cache-dir "$PYSPARK" "/opt/spherere[all]" && spherere build-horovod $HOROVOD_OPTIONS
USER 185
WORKDIR /opt/spark/work-dir
ENTRYPOINT ["/opt/entrypoint.sh"]
