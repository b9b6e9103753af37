"""Algorithm 1 on a bounded sample of labelled and unlabelled pairs, and the anchors it leaves."""

from collections.abc import Sequence

import numpy as np

from spherere.config import SkipGram, Walks
from spherere.inference.lexicon import Lexicon
from spherere.inference.placement import draw_walks, walk_starts
from spherere.inference.predictor import Predictor
from spherere.method.anchors import Anchors, choose_anchors
from spherere.method.arrays import Array, keyed_rng, one_hot, rank_in_group, scramble
from spherere.method.walks import candidate_boost
from spherere.method.weights import pair_set
from spherere.spark.runner import Stats
from spherere.spark.stages.collection import Collection
from spherere.spark.stages.labelled import Labelled
from spherere.spark.task import Task
from spherere.storage.labelled import FOLDS
from spherere.storage.location import Location
from spherere.storage.model import ModelFiles
from spherere.storage.shards import Shards
from spherere.training.session import checksum
from spherere.training.skipgram import train_skipgram

_OVERSAMPLING = 3  # candidates per place in the sample, among which to find the small relations


def sample_candidates(task: Task, collection: Collection, model: ModelFiles, size: int, seed: int) -> None:
    """A block's share of the unlabelled candidates, chosen by a hash of the pair, with their priors."""
    block = collection.block(task.block)
    keys, rows = np.unique(block.pair_keys, return_index=True)
    chosen = scramble(keys, seed) / 2.0**64 <= _OVERSAMPLING * size / 2 / collection.pairs
    keys, rows = keys[chosen], rows[chosen]
    task.output.write_arrays(
        {
            "keys": keys,
            "subject_keys": block.keys[block.subjects[rows]],
            "subject_vectors": block.subject_vectors(rows),
            "probabilities": np.exp(
                Predictor(model, task.device, task.job.memory_mb).block_log_prior(block, rows)
            ),
        }
    )


def gather_sample(
    task: Task,
    labelled: Labelled,
    lexicon: Lexicon,
    priors: Location,
    candidates: Sequence[Location],
    size: int,
    seed: int,
) -> Stats:
    """Half the sample is labelled where both kinds abound, and large relations are cut first."""
    is_training = labelled["folds"] < FOLDS
    training, validation = np.flatnonzero(is_training), np.flatnonzero(~is_training)
    blocks = [file.read_arrays() for file in candidates]
    unlabelled = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def of_labelled(rows: Array, probabilities: Array) -> dict[str, Array]:
        subjects = labelled["subjects"][rows]
        return {
            "keys": labelled["pair_keys"][rows],
            "subject_keys": labelled["keys"][subjects],
            "subject_vectors": lexicon.arrays["node_vectors"][subjects],
            "probabilities": probabilities,
        }

    checks = of_labelled(validation, np.exp(priors.read_arrays()["log_prior"][validation]))
    unlabelled = {name: np.concatenate([column, checks[name]]) for name, column in unlabelled.items()}
    _, distinct = np.unique(unlabelled["keys"], return_index=True)
    room = max(size // 2, size - len(training))
    others = distinct[
        _stratified(
            unlabelled["probabilities"][distinct].argmax(axis=1), unlabelled["keys"][distinct], room, seed
        )
    ]
    room = max(size - len(others), labelled.relations)
    rows = training[_stratified(labelled["relations"][training], labelled["pair_keys"][training], room, seed)]
    known = of_labelled(rows, one_hot(labelled["relations"][rows], labelled.relations))
    sample = {name: np.concatenate([known[name], unlabelled[name][others]]) for name in known}
    _, first, subjects = np.unique(sample.pop("subject_keys"), return_index=True, return_inverse=True)
    sample |= {
        "subject_vectors": sample["subject_vectors"][first],
        "subjects": subjects,
        "labelled_rows": rows,
    }
    task.output.write_arrays(sample | {"labelled": np.arange(len(subjects)) < len(rows)})
    return {"labelled": len(rows), "unlabelled": len(others)}


def _stratified(relations: Array, keys: Array, size: int, seed: int) -> Array:
    """Up to `size` rows in their order, taking a pair of each relation in turn."""
    return np.sort(np.argsort(rank_in_group(relations, scramble(keys, seed + 1)), kind="stable")[:size])


def sample_walks(task: Task, sample: Location, projections: Location, settings: Walks, seed: int) -> Stats:
    """This block's share of the walks. Table 1's weights are drawn from, never stored."""
    arrays = sample.read_arrays()
    pairs = pair_set(
        projections.read_arrays()["projections"],
        arrays["subject_vectors"],
        arrays["subjects"],
        arrays["probabilities"],
        arrays["labelled"],
    )
    starts = walk_starts(len(pairs.subjects), settings, keyed_rng(seed, "starts"))[task.block :: task.blocks]
    walks = draw_walks(
        pairs, candidate_boost(pairs, settings.gamma), starts, settings, keyed_rng(seed, "walks", task.block)
    )
    task.output.write_arrays(
        {"walks": walks, "visits": np.bincount(walks.ravel(), minlength=len(pairs.subjects))}
    )
    return {"walks": len(walks)}


def learn_vectors(
    task: Task, walks: Shards, sample: Location, settings: SkipGram, anchors: int, seed: int
) -> Stats:
    """Each rank reads its own walks. The first writes the vectors, and the anchors among them."""
    collective, session = task.collective, task.training()
    own = np.arange(collective.rank, len(walks), collective.size)
    visits = np.sum([walks.shard(number)["visits"] for number in range(len(walks.files))], axis=0)
    learnt = train_skipgram(walks.take(own, ["walks"])["walks"], visits, settings, seed, session)
    if collective.rank == 0:
        arrays = sample.read_arrays()
        relations = arrays["probabilities"].argmax(axis=1)
        rows = choose_anchors(relations, arrays["labelled"], visits, anchors)
        subjects = arrays["subject_vectors"][arrays["subjects"][rows]]
        chosen = Anchors(
            arrays["keys"][rows], relations[rows], subjects, learnt.vectors[rows], learnt.contexts[rows]
        )
        (task.folder / "anchors.safetensors").write_arrays(chosen._asdict())
        count = len(arrays["labelled_rows"])
        (task.folder / "joint.safetensors").write_arrays(
            {
                "labelled_rows": arrays["labelled_rows"],
                "labelled_vectors": learnt.vectors[:count],
                "keys": arrays["keys"][count:],
                "vectors": learnt.vectors[count:],
            }
        )
    return {
        "losses": learnt.losses,
        "rows_read": len(own),
        "visited": float(np.mean(visits > 0)),
        "resumed_at": session.resumed_at,
        "checksum": checksum([learnt.vectors, learnt.contexts]),
    }
