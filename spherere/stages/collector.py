"""Keeps Python's garbage collector off the libraries, whose millions of objects are never garbage."""

import gc


def collect_seldom() -> None:
    """By default, it takes a quarter of the time of importing torch or transformers."""
    gc.set_threshold(100_000)
