"""The one place that starts Spark."""

import importlib
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession, is_remote

from spherere.config import Config
from spherere.errors import InputError, SphereREError, counted
from spherere.stages.cores import local_cores
from spherere.stages.settings import TASK_ATTEMPTS
from spherere.storage.location import redact

LOOPBACK = "127.0.0.1"
_DEFAULTS = {
    "spark.app.name": "spherere",
    "spark.log.level": "ERROR",
    "spark.ui.showConsoleProgress": "false",
    "spark.locality.wait": "0",
    # A worker holds torch, compiled kernels and models, which take seconds to load again.
    "spark.python.worker.reuse": "true",
}
_LOCAL = {
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.python.daemon.module": "spherere.spark.daemon",
}
# The JVM only schedules here, so it is set to start fast and stay small.
_JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

# Only Arrow's batches pass through Spark, and never pandas' frames.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")


def is_local(master: str | None) -> bool:
    return master in (None, "local") or str(master).startswith("local[")


@contextmanager
def running_spark(config: Config, master: str | None, preload: str) -> Iterator[SparkContext | SparkSession]:
    """The caller's Spark Connect session if there is one; else a context."""
    if is_remote():
        yield SparkSession.builder.getOrCreate()
        return
    with spark_context(config, master, preload) as context:
        yield context


@contextmanager
def spark_context(
    config: Config, master: str | None = None, preload: str = __name__
) -> Iterator[SparkContext]:
    """The caller's own context if one is running; else a new one, in local mode without a master.

    The module `preload` is imported while Java starts.
    """
    if running := SparkContext._active_spark_context:
        check_slots(running, config)
        yield running
        return
    if "PYSPARK_GATEWAY_PORT" not in os.environ and SparkContext._gateway is None:
        threading.Timer(0.1, importlib.import_module, [preload]).start()  # once Java is forked
        _launch_jvm(master)
    SparkContext._ensure_initialized()
    conf = SparkConf()
    master = master or conf.get("spark.master") or "local[*]"
    if master == "local[*]":
        master = f"local[{max(local_cores(), config.workers)},{TASK_ATTEMPTS}]"
    conf.setMaster(master)
    for key, value in (_DEFAULTS | (_LOCAL if is_local(master) else {})).items():
        conf.setIfMissing(key, value)
    if is_local(master) or "PYSPARK_PYTHON" not in os.environ:
        os.environ["PYSPARK_PYTHON"] = conf.get("spark.pyspark.python") or sys.executable
    _refuse_dynamic_allocation(conf, config)
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        context = SparkContext(conf=conf)
    except Exception as error:  # py4j wraps whatever Java threw
        raise SphereREError(f"Spark did not start on {master}: {java_cause(error)}") from None
    if on_interrupt and threading.current_thread() is threading.main_thread():
        signal.signal(
            signal.SIGINT, on_interrupt
        )  # Spark's own handler calls Java, which fails within a call
    try:
        check_slots(context, config)
        yield context
    finally:
        try:
            context.stop()
        except Py4JError, ConnectionError:
            raise SphereREError(
                "Spark's driver died, perhaps for lack of memory. The same command goes on from there."
            ) from None


def _launch_jvm(master: str | None) -> None:
    java = Path(os.environ["JAVA_HOME"], "bin", "java") if os.environ.get("JAVA_HOME") else "java"
    if not shutil.which(java):
        raise SphereREError(
            f"Spark needs Java 17 or later, and `{java}` was not found. "
            "Install it (apt install default-jre-headless), or set JAVA_HOME."
        )
    logging = Path(__file__).with_name("log4j2.properties").as_uri()
    conf = SparkConf(loadDefaults=False)
    conf.set("spark.driver.defaultJavaOptions", f"{_JAVA_OPTIONS} -Dlog4j2.configurationFile={logging}")
    if is_local(master):
        os.environ.setdefault("SPARK_LOCAL_IP", LOOPBACK)
    others = psutil.Process().children(recursive=True)
    with tempfile.TemporaryFile("w+") as noise:
        try:
            gateway = launch_gateway(conf, popen_kwargs={"stdout": noise, "stderr": noise})
        except KeyboardInterrupt:  # a JVM that cannot report its port never ends
            for process in {*psutil.Process().children(recursive=True)} - {*others}:
                with suppress(psutil.Error):
                    process.kill()
            raise
        except PySparkRuntimeError:
            noise.seek(0)
            raise SphereREError(f"Java did not start; Spark needs 17 or later:\n{noise.read(1000)}") from None
    SparkContext._ensure_initialized(gateway=gateway)


def java_cause(error: Exception) -> str:
    """The line of a Spark failure that names its cause, without the stack traces around it."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
    if tracebacks := [at for at, line in enumerate(lines) if line.endswith("(most recent call last):")]:
        return redact(re.sub(r"^spherere\.errors\.\w+: ", "", lines[min(tracebacks[-1] + 1, len(lines) - 1)]))
    # Of a barrier stage, Spark first says only that a task "finished unsuccessfully".
    lines = [line for line in lines if not line.endswith("finished unsuccessfully.")] or lines
    return redact(lines[min(1, len(lines) - 1)].lstrip(": ")) if lines else type(error).__name__


def _refuse_dynamic_allocation(conf: SparkConf, config: Config) -> None:
    if config.workers > 1 and str(conf.get("spark.dynamicAllocation.enabled")).lower() == "true":
        raise InputError(
            "Several workers train in a Spark barrier stage, which refuses dynamic allocation. "
            "Set spark.dynamicAllocation.enabled=false, or use --workers 1."
        )


def java_version(context: SparkContext) -> str:
    return str(context._jvm.System.getProperty("java.version"))  # type: ignore[union-attr]


def task_slots(context: SparkContext) -> int:
    scala = context._jsc.sc()
    return int(scala.maxNumConcurrentTasks(scala.resourceProfileManager().defaultResourceProfile()))


def check_slots(context: SparkContext, config: Config) -> None:
    """Spark itself would wait ten minutes, or for ever, for slots that do not exist."""
    conf = context.getConf()
    _refuse_dynamic_allocation(conf, config)
    if str(conf.get("spark.dynamicAllocation.enabled")).lower() == "true":
        return  # executors come when there are tasks
    deadline = time.monotonic() + (0 if is_local(context.master) else config.job.wait_seconds)
    while (slots := task_slots(context)) < config.workers:
        if time.monotonic() >= deadline:
            raise InputError(
                f"{counted(config.workers, 'worker')} must run at once, and {context.master} offers "
                f"{counted(slots, 'task slot')}. Lower --workers, give Spark more cores or GPUs, "
                "or raise job.wait_seconds if executors are slow to come."
            )
        time.sleep(0.2)
