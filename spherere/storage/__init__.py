"""Pair files, term vectors, the model folder and the run folder, all through fsspec."""
