"""The one module that imports Horovod.

`horovod.spark.run` costs over ten seconds a call and listens on every interface, so ranks meet at
Horovod's rendezvous server directly, which rank 0 serves on its own address.
"""

import os
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import horovod.torch as hvd
from horovod.runner.common.util.hosts import HostInfo, SlotInfo, get_host_assignments
from horovod.runner.gloo_run import create_slot_env_vars
from horovod.runner.http.http_server import RendezvousHandler, RendezvousHTTPServer
from torch import Tensor

from spherere.training.collective import PATIENCE_SECONDS, Collective


class _HorovodGroup(Collective):
    def _all_reduce(self, tensor: Tensor) -> None:
        if tensor.is_cuda and not hvd.nccl_built():
            tensor.copy_(hvd.allreduce_(tensor.cpu(), op=hvd.Sum))
        else:
            hvd.allreduce_(tensor, op=hvd.Sum)


def _slots(hosts: Sequence[str]) -> list[SlotInfo]:
    """Each task's place. Horovod numbers ranks host by host, and Spark need not."""
    counts = [HostInfo(host, count) for host, count in Counter(hosts).items()]
    slots = {(slot.hostname, slot.local_rank): slot for slot in get_host_assignments(counts, len(hosts))}
    return [slots[host, hosts[:task].count(host)] for task, host in enumerate(hosts)]


@contextmanager
def rendezvous(hosts: Sequence[str]) -> Iterator[int]:
    """Serve the meeting point on the first host's address, and yield its port."""
    with RendezvousHTTPServer((hosts[0], 0), RendezvousHandler, 0) as server:
        server.daemon_threads = True
        server.init(_slots(hosts))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def horovod_group(hosts: Sequence[str], task: int, port: int, interface: str) -> Iterator[Collective]:
    os.environ.update(
        create_slot_env_vars(_slots(hosts)[task]),
        HOROVOD_GLOO_RENDEZVOUS_ADDR=hosts[0],
        HOROVOD_GLOO_RENDEZVOUS_PORT=str(port),
        HOROVOD_GLOO_IFACE=interface,
        HOROVOD_CONTROLLER="gloo",
        HOROVOD_CPU_OPERATIONS="gloo",
        HOROVOD_GLOO_TIMEOUT_SECONDS=str(PATIENCE_SECONDS),
        HOROVOD_STALL_SHUTDOWN_TIME_SECONDS=str(PATIENCE_SECONDS),
    )
    hvd.init()
    group = _HorovodGroup()
    group.rank, group.size = hvd.rank(), hvd.size()
    try:
        yield group
    finally:
        hvd.shutdown()
