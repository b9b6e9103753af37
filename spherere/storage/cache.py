"""The local folder for what is computed once: term vectors and Horovod's wheel."""

import os
from pathlib import Path


def cache_folder(setting: str | None) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "spherere"
    return Path(setting or default).expanduser().absolute()
