"""Spark's Python daemon with the stages already imported, so that workers fork ready to work."""

import gc

from pyspark.daemon import manager

import spherere.spark.jobs  # noqa: F401

if __name__ == "__main__":
    gc.freeze()
    manager()
