"""The little that training needs from its fellow ranks."""

import datetime
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

PATIENCE_SECONDS = 600  # how long a rank waits for the others before it fails


class Collective:
    """One worker alone, which needs no library. Subclasses are groups of several."""

    rank = 0
    size = 1
    bytes_sent = 0

    def add_up(self, tensor: Tensor) -> None:
        """Replace a tensor, in place, with its sum over the ranks."""
        if self.size > 1:
            self.bytes_sent += tensor.numel() * tensor.element_size()
            self._all_reduce(tensor)

    def average(self, tensor: Tensor) -> None:
        if self.size > 1:
            self.add_up(tensor)
            tensor /= self.size

    def _all_reduce(self, tensor: Tensor) -> None:
        raise NotImplementedError


class _TorchGroup(Collective):
    def _all_reduce(self, tensor: Tensor) -> None:
        torch.distributed.all_reduce(tensor)


@contextmanager
def torch_group(
    hosts: Sequence[str], rank: int, port: int, interface: str, device: str, listener: socket.socket | None
) -> Iterator[Collective]:
    """Join through torch.distributed: NCCL for GPU tensors and Gloo for the rest.

    Rank 0 brings a bound `listener`, since the store's own would listen on every interface.
    """
    os.environ["GLOO_SOCKET_IFNAME"] = interface
    os.environ.setdefault("NCCL_SOCKET_IFNAME", interface)
    patience = datetime.timedelta(seconds=PATIENCE_SECONDS)
    store = torch.distributed.TCPStore(  # type: ignore[attr-defined]
        hosts[0],
        port,
        len(hosts),
        rank == 0,
        patience,
        master_listen_fd=listener.detach() if listener else None,
    )
    backend = "gloo" if device == "cpu" else "cpu:gloo,cuda:nccl"
    torch.distributed.init_process_group(
        backend, store=store, rank=rank, world_size=len(hosts), timeout=patience
    )
    group = _TorchGroup()
    group.rank, group.size = rank, len(hosts)
    try:
        yield group
    finally:
        torch.distributed.destroy_process_group()
