"""The one module that imports Horovod.

`horovod.spark.run` costs over ten seconds a call and listens on every interface, and Horovod's own
rendezvous client knows no IPv6. So each rank's Horovod talks to a server on its own loopback, which
keeps what it is told at the ranks' meeting point.
"""

import os
import socket
import socketserver
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

import horovod.torch as hvd
from horovod.runner.common.util.hosts import HostInfo, SlotInfo, get_host_assignments
from horovod.runner.gloo_run import create_slot_env_vars
from horovod.runner.http.http_server import KVStoreHandler
from torch import Tensor
from torch.distributed import Store  # type: ignore[attr-defined]

from spherere.errors import SphereREError
from spherere.training.collective import PATIENCE_SECONDS, Collective


class _HorovodGroup(Collective):
    def _all_reduce(self, tensor: Tensor) -> None:
        hvd.allreduce_(tensor, op=hvd.Sum)


def _slots(hosts: Sequence[str]) -> list[SlotInfo]:
    """Each task's place. Horovod numbers ranks host by host, and Spark need not."""
    counts = [HostInfo(host, count) for host, count in Counter(hosts).items()]
    slots = {(slot.hostname, slot.local_rank): slot for slot in get_host_assignments(counts, len(hosts))}
    return [slots[host, hosts[:task].count(host)] for task, host in enumerate(hosts)]


class _StoreHandler(KVStoreHandler):  # type: ignore[misc]
    server: Any

    def _get_value(self, scope: str, key: str) -> bytes | None:
        store, name = self.server.store, f"{scope}/{key}"
        return store.get(name) if store.check([name]) else None

    def _put_value(self, scope: str, key: str, value: bytes) -> None:
        self.server.store.set(f"{scope}/{key}", value)

    def do_DELETE(self) -> None:
        self.send_status_code(200)  # the store ends with the group


@contextmanager
def _rendezvous(store: Store) -> Iterator[tuple[str, int]]:
    with socketserver.TCPServer(("127.0.0.1", 0), _StoreHandler) as server:
        server.store = store  # type: ignore[attr-defined]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.socket.getsockname()
        finally:
            server.shutdown()


def _check_build(address: str) -> None:
    """Unless `spherere build-horovod` mended it, Horovod listens wherever the host's name resolves to."""
    if version("horovod").endswith("+spherere"):
        return
    name, resolved = socket.gethostname(), "nothing"
    with suppress(socket.gaierror):
        resolved = str(socket.getaddrinfo(name, 0)[0][4][0])
    if resolved != address and not (resolved.startswith("127.") and address.startswith("127.")):
        raise SphereREError(
            f"The Horovod on {name} cannot listen on {address}, since that name resolves to {resolved}. "
            "Build one that can with `spherere build-horovod`, or use --set job.collective=torch."
        )


@contextmanager
def horovod_group(
    store: Store, hosts: Sequence[str], task: int, interface: str, nccl: bool
) -> Iterator[Collective]:
    _check_build(hosts[task])
    with _rendezvous(store) as (address, port):
        os.environ.update(
            create_slot_env_vars(_slots(hosts)[task]),
            HOROVOD_GLOO_RENDEZVOUS_ADDR=address,
            HOROVOD_GLOO_RENDEZVOUS_PORT=str(port),
            HOROVOD_GLOO_IFACE=interface,
            HOROVOD_CONTROLLER="gloo",
            HOROVOD_CPU_OPERATIONS="gloo",
            HOROVOD_GLOO_TIMEOUT_SECONDS=str(PATIENCE_SECONDS),
            HOROVOD_STALL_SHUTDOWN_TIME_SECONDS=str(PATIENCE_SECONDS),
        )
        hvd.init()
        group = _HorovodGroup()
        group.rank, group.size, group.nccl = hvd.rank(), hvd.size(), nccl and bool(hvd.nccl_built())
        try:
            yield group
        finally:
            hvd.shutdown()
