"""The labelled pairs as numbers: terms, relations, slices and the held-out share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from spherere.errors import InputError
from spherere.method.arrays import Array, pair_keys, scramble
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.given import save_table
from spherere.storage.labelled import Labels, find_labels, require_two_classes
from spherere.storage.location import Location
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.reader import read_files
from spherere.storage.reviews import Declared, settled
from spherere.storage.settings import Input
from spherere.storage.terms import Texts, encode_terms
from spherere.terms.shapes import Shape, find_shapes

SLICES = 20  # a training pair's evidence comes from the other slices
VALIDATION = SLICES  # the validation pairs follow as one more
_MAX_HELD_OUT = 20_000


@dataclass(frozen=True)
class Labelled(Artifact):
    """Sorted by slice and then by a hash of the pair, so that the files' order is lost."""

    subjects: Array
    objects: Array
    relations: Array
    pair_keys: Array
    slices: Array
    held_out: Array
    keys: Array  # of the terms
    texts: Texts

    def __len__(self) -> int:
        return len(self.slices)

    @property
    def training(self) -> Array:
        return np.flatnonzero(self.slices != VALIDATION)

    @property
    def taught(self) -> Array:
        """The training pairs less those held out. Only the prior, out of fold, learns from those too."""
        return np.flatnonzero((self.slices != VALIDATION) & ~self.held_out)

    def pair(self, row: int) -> tuple[str, str]:
        return self.texts[self.subjects[row]], self.texts[self.objects[row]]

    def edges(self, rows: Array) -> Array:
        return np.stack([self.subjects[rows], self.objects[rows], self.relations[rows]], axis=1)


@dataclass(frozen=True)
class LabelledFile:
    """The labelled pairs, and what the driver needs to know of them."""

    pairs: Stored[Labelled]
    labels: Labels
    shapes: tuple[Shape, ...]
    terms: int
    slice_sizes: tuple[int, ...]
    relation_sizes: tuple[int, ...]  # in training


@dataclass(frozen=True)
class HeldOut:
    """Which training pairs stand in for a validation set."""

    share: float
    by_subject: bool  # a pair encoder remembers subjects, and would seem surer than it is of new ones


def pair_slices(keys: Array, seed: int) -> Array:
    return (scramble(keys, 2 * seed) % SLICES).astype(np.int64)


@stage("Reading the labelled pairs")
def read_labelled(
    task: Task,
    train: Sequence[PairFile],
    validation: Sequence[PairFile],
    settings: Input,
    unrelated: Sequence[str] | None,
    declared: Mapping[str, Declared],
    held_out: HeldOut,
    seed: int,
    adds_unrelated: bool,
) -> LabelledFile:
    table = settled(read_files(train, settings, labelled=True), declared, unrelated)
    labels, training = find_labels(table, unrelated), len(table)
    require_two_classes(table, labels, adds_unrelated)
    if validation:
        more = read_files(validation, settings, labelled=True)
        table = pa.concat_tables([table, settled(more, declared, unrelated, beside=table)])
    labelled = _encoded(table, training, labels, held_out, seed, settings)
    return LabelledFile(
        task.save(labelled),
        labels,
        find_shapes(labels, labelled.edges(labelled.training), len(labelled.keys), declared),
        len(labelled.keys),
        tuple(np.bincount(labelled.slices, minlength=SLICES + 1).tolist()),
        tuple(np.bincount(labelled.relations[labelled.training], minlength=len(labels.relations)).tolist()),
    )


@stage("Taking the labelled pairs as the collection")
def copy_labelled(
    task: Task,
    train: Sequence[PairFile],
    settings: Input,
    unrelated: Sequence[str] | None,
    declared: Mapping[str, Declared],
) -> Location:
    """Their files may be vocabularies, or review sheets with undecided rows."""
    table = settled(read_files(train, settings, labelled=True), declared, unrelated)
    return save_table(table, task.folder).location


def _encoded(
    table: pa.Table, training: int, labels: Labels, held_out: HeldOut, seed: int, settings: Input
) -> Labelled:
    """The first `training` rows are training pairs, and the rest validation pairs."""
    relations = labels.numbers(table["relation"])
    if (relations < 0).any():
        row = table.slice(int(np.argmax(relations < 0)), 1).to_pylist()[0]
        raise InputError(
            f"{row['file']}, line {row['line']}: no training pair has the label {row['relation']!r}."
        )
    texts, keys, subjects, objects = encode_terms(table["subject"], table["object"], settings)
    pairs = pair_keys(keys[subjects], keys[objects])
    is_validation = np.arange(len(table)) >= training
    # Slices and the held-out share go by the pair, so that its repeats stay together.
    slices = np.where(is_validation, VALIDATION, pair_slices(pairs, seed)).astype(np.int8)
    chance = scramble(pairs, 2 * seed + 1) / 2.0**64
    if is_validation.any():
        held = is_validation & (chance < _MAX_HELD_OUT / (len(table) - training))
    else:
        share = min(held_out.share, _MAX_HELD_OUT / training)
        held, of_subjects = chance < share, scramble(keys[subjects], 2 * seed + 1) / 2.0**64 < share
        if held_out.by_subject and share / 2 <= of_subjects.mean() <= 2 * share:  # unless they are too few
            held = of_subjects
    order = np.lexsort((relations, pairs, slices))
    return Labelled(
        subjects[order],
        objects[order],
        relations[order],
        pairs[order],
        slices[order],
        held[order],
        keys,
        Texts(texts),
    )
