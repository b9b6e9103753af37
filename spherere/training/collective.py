"""The little that training needs from its fellow ranks."""

import datetime
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

lazy import torch
lazy from torch import Tensor
lazy from torch.distributed import Store  # type: ignore[attr-defined]

PATIENCE_SECONDS = 600  # how long a rank waits for the others before it fails
_PATIENCE = datetime.timedelta(seconds=PATIENCE_SECONDS)


class Collective:
    """One worker alone, which needs no library. Subclasses are groups of several."""

    rank = 0
    size = 1
    nccl = False  # without it, GPU tensors are added up on the CPU
    bytes_sent = 0

    def add_up(self, tensor: Tensor) -> None:
        """Replace a tensor, in place, with its sum over the ranks."""
        if self.size > 1:
            self.bytes_sent += tensor.numel() * tensor.element_size()
            sent = tensor if self.nccl else tensor.cpu()
            self._all_reduce(sent)
            if sent is not tensor:
                tensor.copy_(sent)

    def average(self, tensor: Tensor) -> None:
        if self.size > 1:
            self.add_up(tensor)
            tensor /= self.size

    def _all_reduce(self, tensor: Tensor) -> None:
        raise NotImplementedError


class _TorchGroup(Collective):
    def _all_reduce(self, tensor: Tensor) -> None:
        # Kept past the group's end. A Gloo thread that freed it would need Python's lock, which
        # torch may hold while it waits for that thread to stop.
        self._last_exchange = torch.distributed.all_reduce(tensor, async_op=True)
        self._last_exchange.wait()


def suits_nccl(gpus: Sequence[str | None]) -> bool:
    """NCCL refuses ranks that share a GPU."""
    return None not in gpus and len(set(gpus)) == len(gpus)


def meeting_point(address: str, port: int, size: int, listener: socket.socket | None) -> Store:
    """Rank 0 brings a bound `listener`, since the store's own would listen on every interface."""
    return torch.distributed.TCPStore(  # type: ignore[attr-defined]
        address,
        port,
        size,
        listener is not None,
        _PATIENCE,
        master_listen_fd=listener.detach() if listener else None,
        use_libuv=False,  # the libuv server may take no listener
    )


@contextmanager
def torch_group(store: Store, size: int, rank: int, interface: str, nccl: bool) -> Iterator[Collective]:
    os.environ["GLOO_SOCKET_IFNAME"] = interface
    torch.distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if nccl else "gloo", store=store, rank=rank, world_size=size, timeout=_PATIENCE
    )
    group = _TorchGroup()
    group.rank, group.size, group.nccl = rank, size, nccl
    try:
        yield group
    finally:
        torch.distributed.destroy_process_group()
