"""One of two ranks, without Spark: rank.py RANK FOLDER ADDRESS ADDRESS.

The addresses are those at which a driver would see the two executors.
"""

import json
import sys
from types import SimpleNamespace

import psutil
import torch
from pyspark import BarrierTaskContext

from spherere.config import Job
from spherere.spark.barrier import joined
from spherere.spark.task import Task
from spherere.storage.location import Location


def join(rank, folder, seen, collective):
    context = SimpleNamespace(
        getTaskInfos=lambda: [SimpleNamespace(address=f"{address}:40000") for address in seen],
        getLocalProperty=lambda name: collective,
        stageId=lambda: seen,
    )
    BarrierTaskContext.get = lambda: context
    with joined(Task(rank, 2, Location.of(folder), Job(collective=collective, device="cpu"), False)) as group:
        number = torch.tensor([rank + 1.0])
        group.add_up(number)
        listening = {
            entry.laddr.ip for entry in psutil.Process().net_connections() if entry.status == "LISTEN"
        }
        return [number.item(), sorted(listening - {"127.0.0.1"})]


if __name__ == "__main__":
    rank, folder, *seen = sys.argv[1:]
    print(json.dumps([join(int(rank), folder, seen, collective) for collective in ("horovod", "torch")]))
