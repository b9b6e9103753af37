"""One of two ranks, without Spark: rank.py RANK FOLDER ADDRESS ADDRESS.

The addresses are those at which a driver would see the two executors.
"""

import json
import sys
from types import SimpleNamespace

import psutil
import torch
from pyspark import BarrierTaskContext

from spherere.spark.barrier import joined
from spherere.stages.settings import Job
from spherere.stages.task import Task
from spherere.storage.location import Location


def join(rank, folder, seen, collective):
    context = SimpleNamespace(
        getTaskInfos=lambda: [SimpleNamespace(address=f"{address}:40000") for address in seen],
        stageId=lambda: seen,
    )
    BarrierTaskContext.get = lambda: context
    with joined(
        Task(rank, 2, Location.of(folder), Job(collective=collective, device="cpu"), False, collective)
    ) as group:
        number = torch.tensor([rank + 1.0])
        group.add_up(number)
        listening = {
            entry.laddr.ip for entry in psutil.Process().net_connections() if entry.status == "LISTEN"
        }
        return [number.item(), sorted(listening - {"127.0.0.1"})]


if __name__ == "__main__":
    rank, folder, *seen = sys.argv[1:]
    print(json.dumps([join(int(rank), folder, seen, collective) for collective in ("horovod", "torch")]))
