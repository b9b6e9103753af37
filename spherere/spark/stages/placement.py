"""SphereRE vectors for the labelled pairs, and for a collection when walks are the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spherere.config import SkipGram, Walks
from spherere.inference.lexicon import Lexicon
from spherere.inference.placement import Frame
from spherere.inference.predictor import Placed, Predictor
from spherere.method.arrays import Array, keyed_rng, one_hot, scramble, unit
from spherere.spark.stages.collection import Collection
from spherere.spark.stages.labelled import Labelled
from spherere.spark.task import Task
from spherere.storage.labelled import FOLDS
from spherere.storage.location import Location
from spherere.storage.model import ModelFiles
from spherere.storage.terms import find

_GROUP_BLOCKS = 16  # blocks whose pairs are shuffled among each other, which bounds a task's reads


@dataclass(frozen=True)
class BlockWalks:
    """The settings of walks inside a block, and the jointly learnt vectors if they are kept."""

    walks: Walks
    skipgram: SkipGram
    seed: int
    joint: Location | None

    def vectors(
        self,
        task: Task,
        frame: Frame,
        keys: Array,
        subject_vectors: Array,
        probabilities: Array,
        kept: Array | None = None,
    ) -> Array:
        """`kept` has a zero row for each pair whose vector is not known yet."""
        vectors = np.zeros((len(keys), self.skipgram.dimension), np.float32) if kept is None else kept
        if self.joint:
            joint = self.joint.read_arrays()
            places = np.where(vectors.any(axis=1), -1, find(joint["keys"], keys))
            vectors[places >= 0] = joint["vectors"][places[places >= 0]]
        rows = np.flatnonzero(~vectors.any(axis=1))
        seed = int(keyed_rng(self.seed, "block", task.block).integers(2**31))
        vectors[rows] = frame.walk(
            subject_vectors[rows], probabilities[rows], self.walks, self.skipgram, seed, task.device
        )
        return unit(vectors)


def labelled_block(labelled: Labelled, block: int, blocks: int) -> Array:
    """Rows are in order of their hash, so every `blocks`-th one makes a uniform sample."""
    return np.arange(block, len(labelled), blocks)


def place_labelled(
    task: Task,
    labelled: Labelled,
    lexicon: Lexicon,
    priors: Location,
    frame: Frame,
    by_walks: BlockWalks | None,
) -> None:
    """The classifier's training vectors: made as a new pair's are, unless the joint ones are kept."""
    rows = labelled_block(labelled, task.block, task.blocks)
    probabilities = np.exp(priors.read_arrays()["log_prior"][rows])
    term_vectors, subjects, keys = (
        lexicon.arrays["node_vectors"],
        labelled["subjects"][rows],
        labelled["pair_keys"][rows],
    )
    if by_walks is None:
        vectors = frame.fold_in(term_vectors, subjects, probabilities, keys)
    else:
        kept = np.zeros((len(rows), by_walks.skipgram.dimension), np.float32)
        if by_walks.joint:
            joint, training = by_walks.joint.read_arrays(), labelled["folds"][rows] < FOLDS
            probabilities[training] = one_hot(labelled["relations"][rows[training]], labelled.relations)
            places = find(joint["labelled_rows"], rows)
            kept[places >= 0] = joint["labelled_vectors"][places[places >= 0]]
        vectors = by_walks.vectors(task, frame, keys, term_vectors[subjects], probabilities, kept)
    task.output.write_arrays({"vectors": vectors.astype(np.float16)})


def _group(block: int, blocks: int) -> range:
    """Blocks from all over the collection, so that a sorted input still gives uniform samples."""
    groups = -(-blocks // _GROUP_BLOCKS)
    return range(block % groups, blocks, groups)


def compute_priors(task: Task, collection: Collection, model: ModelFiles) -> None:
    block = collection.block(task.block)
    log_prior = Predictor(model, task.device, task.job.memory_mb).block_log_prior(block)
    group = np.array(_group(task.block, task.blocks))
    task.output.write_arrays({
        "log_prior": log_prior,
        "keys": block.pair_keys,
        "subject_rows": block.table_rows[block.subjects],
        "walk_block": group[scramble(block.pair_keys, 0) % np.uint64(len(group))],
    })  # fmt: skip


def walk_blocks(
    task: Task, collection: Collection, priors: Sequence[Location], frame: Frame, by_walks: BlockWalks
) -> None:
    """Walks and skip-gram over the distinct pairs that hash to this block."""
    parts = []
    for number in _group(task.block, task.blocks):
        arrays = priors[number].read_arrays()
        rows = np.flatnonzero(arrays["walk_block"] == task.block)
        parts.append([arrays[name][rows] for name in ("keys", "subject_rows", "log_prior")])
    all_keys, subject_rows, log_prior = map(np.concatenate, zip(*parts, strict=True))
    keys, rows = np.unique(all_keys, return_index=True)
    subject_vectors = collection.table.take(subject_rows[rows], ["vectors"])["vectors"]
    task.output.write_arrays(
        {
            "keys": keys,
            "vectors": by_walks.vectors(task, frame, keys, subject_vectors, np.exp(log_prior[rows])),
        }
    )


def placed_block(number: int, priors: Sequence[Location], walked: Sequence[Location]) -> Placed:
    """Fetch an input block's vectors back from the walk blocks that its pairs went to."""
    arrays, vectors = priors[number].read_arrays(), None
    for source in np.unique(arrays["walk_block"]):
        found, rows = walked[source].read_arrays(), np.flatnonzero(arrays["walk_block"] == source)
        if vectors is None:
            vectors = np.empty((len(arrays["keys"]), found["vectors"].shape[1]), np.float32)
        vectors[rows] = found["vectors"][find(found["keys"], arrays["keys"][rows])]
    assert vectors is not None
    return Placed(arrays["log_prior"], vectors)
