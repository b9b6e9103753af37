# An image for drivers and executors, on Kubernetes or anywhere.
#
#   docker build -f deploy/Dockerfile -t spherere .
#   docker build -f deploy/Dockerfile -t spherere:cuda --build-arg DEVICE=cuda .
ARG DEVICE=cpu
# It must be the release that pyspark below is.
ARG SPARK_IMAGE=apache/spark:4.3.0

FROM ${SPARK_IMAGE} AS spark

FROM python:3.15-slim-bookworm AS python

FROM ubuntu:24.04 AS cpu
ENV TORCH_INDEX=https://download.pytorch.org/whl/cpu HOROVOD_OPTIONS=""

# The development image has the compiler and the NCCL headers that Horovod builds against.
FROM nvidia/cuda:13.2.0-devel-ubuntu24.04 AS cuda
ENV TORCH_INDEX=https://download.pytorch.org/whl/cu132 HOROVOD_OPTIONS=--nccl

FROM ${DEVICE}
ARG PYSPARK=pyspark==4.3.0
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        build-essential ca-certificates gosu libnss-wrapper openjdk-17-jre-headless procps tini \
        libexpat1 libffi8 libreadline8t64 libsqlite3-0 libssl3t64 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 185 --create-home spark
# Ubuntu's own Python is too old.
COPY --from=python /usr/local /opt/python
RUN echo /opt/python/lib >/etc/ld.so.conf.d/python.conf && ldconfig && /opt/python/bin/python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:/opt/spark/bin:$PATH SPARK_HOME=/opt/spark PYSPARK_PYTHON=/opt/venv/bin/python
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" torch==2.16.0
COPY --from=spark --chown=spark /opt/spark /opt/spark
COPY --from=spark /opt/entrypoint.sh /opt/entrypoint.sh
COPY pyproject.toml README.md LICENSE /opt/spherere/
COPY spherere /opt/spherere/spherere
COPY jobs /opt/spherere/jobs
RUN pip install --no-cache-dir "$PYSPARK" "/opt/spherere[all]" \
    && spherere build-horovod $HOROVOD_OPTIONS && spherere build-gensim
USER 185
WORKDIR /opt/spark/work-dir
ENTRYPOINT ["/opt/entrypoint.sh"]
