"""Tells how two terms are related. See docs/python.md.

Names are imported when first used, so that `import spherere` loads neither torch nor Spark.
"""

import importlib
from typing import TYPE_CHECKING, Any

from spherere.errors import InputError, SphereREError
from spherere.storage.cache import move_unwritable_caches

if TYPE_CHECKING:
    from spherere.api import discover, train
    from spherere.model import Model

__version__ = "0.1.0"
__all__ = ["InputError", "Model", "SphereREError", "discover", "train"]
_HOMES = {"discover": "spherere.api", "train": "spherere.api", "Model": "spherere.model"}

move_unwritable_caches()  # before Numba is imported, in the driver and in each executor


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spherere' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
