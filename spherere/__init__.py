"""Tells how two terms are related. See docs/python.md.

Names are imported when first used, so that `import spherere` loads neither torch nor Spark.
"""

from spherere.errors import InputError, SphereREError
from spherere.storage.cache import move_unwritable_caches
lazy from spherere.api import discover, mine, train
lazy from spherere.model import Model

__version__ = "0.1.0"
__all__ = ["InputError", "Model", "SphereREError", "discover", "mine", "train"]

move_unwritable_caches()  # before Numba is imported, in the driver and in each executor
