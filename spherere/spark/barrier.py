"""Joins the tasks of a Spark barrier stage into one group of training ranks."""

import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import torch
from pyspark import BarrierTaskContext

from spherere.errors import SphereREError
from spherere.stages.task import Task
from spherere.storage.location import digest
from spherere.training.addresses import interface_toward, listen_on
from spherere.training.collective import PATIENCE_SECONDS, Collective, meeting_point, suits_nccl, torch_group
lazy from spherere.training.horovod import horovod_group

_DIAL_SECONDS = 30


class _Rank(NamedTuple):
    host: str
    address: str
    test_port: int
    meeting_port: int
    gpu: str | None


@contextmanager
def joined(task: Task) -> Iterator[Collective]:
    """Task 0 serves the meeting point, on its own address alone."""
    interface, device, gpu = interface_toward(_landmarks(task)), task.device, None
    if device != "cpu":
        torch.cuda.set_device(device)
        gpu = str(torch.cuda.get_device_properties(device).uuid)
    with listen_on(interface.address) as test, listen_on(interface.address) as meeting:
        ports = test.getsockname()[1], meeting.getsockname()[1]
        ranks = _introduced(task, _Rank(socket.gethostname(), interface.address, *ports, gpu))
        _check_reach(task.block, ranks)
        store = meeting_point(
            ranks[0].address, ranks[0].meeting_port, len(ranks), meeting if task.block == 0 else None
        )
        nccl = suits_nccl([rank.gpu for rank in ranks])
        os.environ.setdefault("NCCL_SOCKET_IFNAME", f"={interface.name}")
        if task.job.collective == "horovod":
            group = horovod_group(store, [rank.address for rank in ranks], task.block, interface.name, nccl)
        else:
            group = torch_group(store, len(ranks), task.block, interface.name, nccl)
        with group as collective:
            yield collective


def _landmarks(task: Task) -> list[str]:
    """Addresses on the cluster's network, the likeliest to be this executor's own first."""
    if task.local:
        return []
    seen = [info.address.rpartition(":")[0] for info in BarrierTaskContext.get().getTaskInfos()]
    return [host for host in (os.environ.get("SPARK_LOCAL_IP"), seen[task.block], *seen) if host]


def _introduced(task: Task, own: _Rank) -> list[_Rank]:
    """Passed through the stage's folder, since Spark's own `allGather` sleeps for a second."""
    context = BarrierTaskContext.get()
    attempt = digest([task.attempt, context.stageId()])
    files = [task.folder / "_done" / f"rank-{attempt}-{rank}" for rank in range(task.blocks)]
    files[task.block].write_json(own)
    deadline = time.monotonic() + PATIENCE_SECONDS
    for file in files:
        while not file.exists():
            if time.monotonic() > deadline:
                raise SphereREError(
                    f"Rank {task.block} cannot see {file}. All executors must reach --output."
                )
            time.sleep(0.02)
    return [_Rank(*file.read_json()) for file in files]


def _check_reach(own: int, ranks: Sequence[_Rank]) -> None:
    """Gloo would wait ten minutes, and Horovod would end the process without a word."""
    for number, rank in enumerate(ranks):
        try:
            socket.create_connection((rank.address, rank.test_port), _DIAL_SECONDS).close()
        except OSError as error:
            raise SphereREError(
                f"Rank {own} on {ranks[own].host} ({ranks[own].address}) cannot reach rank {number} on "
                f"{rank.host} ({rank.address}, port {rank.test_port}): {error.strerror or error}. Let the "
                "executors reach each other on any port, or set SPARK_LOCAL_IP on each to an address "
                "that the others can reach."
            ) from None
