"""The benchmark sets' files, and the splits that are derived from them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from spherere.errors import InputError
from spherere.method.splits import PARTS, lexical_split
from spherere.stages.fingerprint import code_version
from spherere.storage.location import Location, digest
from spherere.storage.pairs import PairFile, list_files
from spherere.storage.pairs.reader import read_files
from spherere.storage.predictions import write_tsv
from spherere.storage.settings import Input
from spherere.storage.terms import encode_terms

_FOLDERS = {"KHN": ("KHN", "K_H+N", "K&H+N"), "CogALexV": ("CogALexV", "CogALex-V")}


@dataclass(frozen=True)
class Split:
    train: list[PairFile]
    validation: list[PairFile]
    scored: list[PairFile]


def find_split(data: Location, derived: Location, name: str, *, lexical: bool, on_test: bool) -> Split:
    """Unless `on_test`, the test file is never opened: the scored pairs come from the other two."""
    folders = [
        data / folder for folder in _FOLDERS.get(name, (name,)) if (data / folder / "train.tsv").exists()
    ]
    if not folders:
        raise InputError(
            f"{data / name / 'train.tsv'}: no such file. docs/benchmarks.md says where to get the data."
        )
    files = {part: folders[0] / f"{part}.tsv" for part in PARTS[: 2 + on_test]}
    train, validation, test = (
        list_files([files[part].url]) if part in files and (part != "val" or files[part].exists()) else []
        for part in PARTS
    )
    if on_test and not lexical:
        return Split(train, validation, test)
    if validation and not lexical:
        return Split(train, [], validation)
    sources = [*train, *validation, *test]
    folder = derived / f"{name}-{digest([code_version(__name__), [file.stamp for file in sources], lexical])}"
    if not (folder / "test.tsv").exists():
        _derive(read_files(sources, Input(), labelled=True), folder, lexical)
    train, validation, test = (
        list_files([(folder / f"{part}.tsv").url]) if lexical or part != "val" else [] for part in PARTS
    )
    return Split(train, validation, test)


def _derive(table: pa.Table, folder: Location, lexical: bool) -> None:
    _, keys, subjects, objects = encode_terms(table["subject"], table["object"])
    # CogALex-V has no validation file. Its test subjects are new, so whole subjects are held out.
    parts = (
        lexical_split(keys[subjects], keys[objects], 0)
        if lexical
        else 2 * (keys[subjects] % np.uint64(4) == 0)
    )
    for number, part in enumerate(PARTS):
        write_tsv(
            [table.filter(parts == number).select(["subject", "object", "relation"])], folder / f"{part}.tsv"
        )
