"""Tells how two terms are related."""

__version__ = "0.1.0"
