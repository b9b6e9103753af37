"""Joins the tasks of a Spark barrier stage into one group of training ranks."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil
import torch
from pyspark import BarrierTaskContext

from spherere.errors import InputError, SphereREError
from spherere.spark.session import LOOPBACK
from spherere.spark.task import Task
from spherere.storage.location import digest
from spherere.training.collective import PATIENCE_SECONDS, Collective, torch_group


@contextmanager
def joined(task: Task) -> Iterator[Collective]:
    """Task 0 serves the meeting point, on its own address alone, and tells the others the port."""
    context = BarrierTaskContext.get()
    names = [info.address.rpartition(":")[0] for info in context.getTaskInfos()]
    hosts = [LOOPBACK if task.local else socket.gethostbyname(name) for name in names]
    interface = _interface(hosts[task.block])
    if task.device != "cpu":
        torch.cuda.set_device(task.device)
    with ExitStack() as stack:
        if task.job.collective == "horovod":
            from spherere.training import horovod

            port = stack.enter_context(horovod.rendezvous(hosts)) if task.block == 0 else 0
            port = _first_ranks_port(task, port)
            yield stack.enter_context(horovod.horovod_group(hosts, task.block, port, interface))
        else:
            listener = socket.create_server((hosts[0], 0)) if task.block == 0 else None
            port = _first_ranks_port(task, listener.getsockname()[1] if listener else 0)
            yield stack.enter_context(torch_group(hosts, task.block, port, interface, task.device, listener))


def _first_ranks_port(task: Task, port: int) -> int:
    """Passed through the stage's folder, since Spark's own `allGather` sleeps for a second."""
    context = BarrierTaskContext.get()
    attempt = [context.getLocalProperty("spark.jobGroup.id"), context.stageId()]
    file, deadline = task.folder / "_done" / f"port-{digest(attempt)}", time.monotonic() + PATIENCE_SECONDS
    if task.block == 0:
        file.write_json(port)
    while not file.exists():
        if time.monotonic() > deadline:
            raise SphereREError(f"Rank {task.block} cannot see {file}. All executors must reach --output.")
        time.sleep(0.02)
    return int(file.read_json())


def _interface(address: str) -> str:
    wanted = LOOPBACK if address.startswith("127.") else address
    for name, addresses in psutil.net_if_addrs().items():
        if any(entry.address == wanted for entry in addresses):
            return str(name)
    raise InputError(f"No network interface has the executor's address, {address}. Set SPARK_LOCAL_IP there.")
