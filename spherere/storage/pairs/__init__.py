"""The one reader of pair files, behind every command and the Python API."""

from spherere.storage.pairs.checks import REJECTED
from spherere.storage.pairs.files import PairFile, list_files
from spherere.storage.pairs.reader import check_head, read_batches, read_table

__all__ = ["REJECTED", "PairFile", "check_head", "list_files", "read_batches", "read_table"]
