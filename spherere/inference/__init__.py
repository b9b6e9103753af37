"""Applies a fitted model to pairs. Spark's tasks and the in-process API both call this."""
