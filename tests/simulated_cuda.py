"""CUDA without a GPU: CPU tensors tagged as a GPU's, and refused wherever a GPU's would be.

A tensor's tag is on its storage, so views, `.data` and parameters share it. Run as a module, this is
Spark's Python daemon with one GPU, which logs the functions that used it to $SIMULATED_CUDA_LOG.
"""

import importlib
import os
import sys
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode

_MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "view_as", "expand_as", "reshape_as"}
_MOVES = {"to", "cuda", "cpu", "type_as"}


def _tensors(value):
    if isinstance(value, torch.Tensor):
        return [value]
    values = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return [tensor for inner in values for tensor in _tensors(inner)]


def _gpu(tensor):
    return getattr(tensor.untyped_storage(), "simulated_gpu", None)


def _number(device):
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    return (device.index or 0) if device.type == "cuda" else None


class SimulatedCuda(TorchFunctionMode):
    def __init__(self, gpus, broken, log):
        super().__init__()
        self.usable, self.log, self.users = set(range(gpus)) - set(broken), log, set()

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        if name == "__get__":
            return self._attribute(func, args[0])
        if name in _MOVES:
            return self._moved(name, *args, **kwargs)
        inputs = _tensors([args, kwargs])
        gpus = {_gpu(tensor) for tensor in inputs} - {None}
        if gpus and name == "get_device":
            return gpus.pop()
        if gpus and name in ("numpy", "__array__") and not kwargs.get("force"):
            raise TypeError("can't convert cuda device type tensor to numpy")
        if gpus and name == "all_reduce":
            raise RuntimeError("There is no NCCL here")
        if gpus and name not in _MAY_MIX:
            _refuse_mixed(name, args, inputs)
        gpu = next(iter(gpus), None)
        if kwargs.get("device") is not None and name != "_parse_to":
            gpu = _number(kwargs["device"])
            kwargs["device"] = kwargs["device"] if gpu is None else "cpu"
            if name in ("as_tensor", "asarray") and not (inputs and _gpu(inputs[0]) == gpu):
                return self._tagged(func(*args, **kwargs).clone(), gpu)
        result = func(*args, **kwargs)
        return result if name in _MAY_MIX else self._tagged(result, gpu)

    def _attribute(self, getter, tensor):
        name, gpu = getattr(getter.__self__, "__name__", ""), _gpu(tensor)
        if gpu is None:
            return getter(tensor)
        own = {"device": torch.device("cuda", gpu), "is_cuda": True, "is_cpu": False}
        return own[name] if name in own else self._tagged(getter(tensor), gpu)  # .grad among them

    def _moved(self, name, tensor, *args, copy=False, **kwargs):
        gpu, dtype = _gpu(tensor), None
        if name == "cpu":
            gpu = None
        elif name == "cuda":
            gpu = _number([*args, kwargs.get("device")][0] or 0)
        elif args and isinstance(args[0], torch.Tensor):
            gpu, dtype = _gpu(args[0]), args[0].dtype
        else:
            device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
            if device is not None and device.type == "meta":
                return tensor.to(*args, **kwargs)
            gpu = gpu if device is None else _number(device)
        return self._tagged(tensor.to(dtype or tensor.dtype, copy=copy or gpu != _gpu(tensor)), gpu)

    def _tagged(self, result, gpu):
        for tensor in _tensors(result) if gpu is not None else ():
            if gpu not in self.usable:
                raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
            tensor.untyped_storage().simulated_gpu = gpu
            self._note_users()
        return result

    def _note_users(self):
        """Trying the GPU is no use of it."""
        frame = sys._getframe() if self.log else None
        while frame and frame.f_code.co_name != "choose_device":
            if frame.f_code not in self.users and frame.f_globals.get("__name__", "").startswith("spherere."):
                self.users.add(frame.f_code)
                with Path(self.log).open("a") as log:
                    log.write(f"{frame.f_globals['__name__']}.{frame.f_code.co_name}\n")
            frame = frame.f_back


def _refuse_mixed(name, args, inputs):
    """As on a GPU, a CPU's scalars may be mixed in, and its indices."""
    if name in ("__getitem__", "__setitem__") and _gpu(args[0]) is not None:
        copied = name == "__setitem__" and not _tensors(args[1])
        inputs = [args[0], *([] if copied else _tensors(args[2:]))]
    devices = {_gpu(tensor) for tensor in inputs if tensor.dim() or _gpu(tensor) is not None}
    if len(devices) > 1:
        raise RuntimeError(f"{name}: Expected all tensors to be on the same device")


@contextmanager
def simulated_cuda(gpus=1, broken=(), log=None):
    """`broken` are GPUs that torch counts and cannot use."""
    answers = {
        "is_available": lambda: True,
        "device_count": lambda: gpus,
        "current_device": lambda: 0,
        "set_device": lambda device: None,
        "synchronize": lambda device=None: None,
        "get_device_name": lambda device=None: "simulated",
        "get_device_capability": lambda device=None: (9, 0),
        "get_device_properties": lambda device=0: SimpleNamespace(
            uuid=f"u{_number(device)}", major=9, minor=0
        ),
        "is_bf16_supported": lambda including_emulation=True: True,
        "is_current_stream_capturing": lambda: False,
        "device": lambda device: nullcontext(),
        "default_generators": (torch.default_generator,) * gpus,
    }
    autocast = torch.autocast.__init__

    def autocast_on_cpu(self, device_type, *args, **kwargs):
        autocast(self, "cpu" if device_type == "cuda" else device_type, *args, **kwargs)

    importlib.import_module("torch._dynamo")  # it inspects the real torch.cuda as it is imported
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(torch.cuda, **answers))
        stack.enter_context(patch.object(torch.autocast, "__init__", autocast_on_cpu))
        yield stack.enter_context(SimulatedCuda(gpus, broken, log))


if __name__ == "__main__":
    importlib.import_module("spherere.spark.jobs")
    with simulated_cuda(log=os.environ["SIMULATED_CUDA_LOG"]):
        importlib.import_module("pyspark.daemon").manager()
