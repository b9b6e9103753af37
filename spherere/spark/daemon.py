"""Spark's Python daemon with the stages already imported, so that workers fork ready to work."""

import gc
import importlib
import sys
from pathlib import Path


def _zipped_copy(entry: str) -> bool:
    """pip's Spark puts a zip of itself first on the path, which Python would compile anew each time."""
    path = Path(entry)
    return path.name == "pyspark.zip" and str(path.parents[3]) in sys.path


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if not _zipped_copy(entry)]
    gc.disable()  # it would scan the growing modules again and again, a quarter of their import time
    for module in ("pyspark.worker", "spherere.spark.jobs"):
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    importlib.import_module("pyspark.daemon").manager()
