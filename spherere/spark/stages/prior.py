"""The projections, the labelled pairs' features, and the prior that is learnt from both."""

from collections.abc import Sequence

import numpy as np

from spherere.config import Features, Prior
from spherere.inference.lexicon import Lexicon, batch_size
from spherere.inference.prior import EXPERTS, PriorNetworks
from spherere.method.arrays import Array, keyed_rng, scramble, unit, with_prefix
from spherere.method.features import NEITHER, OBJECT, SUBJECT, hidden_terms, hide, pair_features
from spherere.method.graph import build_graph
from spherere.method.network import (
    as_weights,
    log_probabilities,
    network_inputs,
    stack_members,
    to_float32,
)
from spherere.method.projection import moments, solve_projection
from spherere.spark.runner import Stats
from spherere.spark.stages.labelled import Labelled
from spherere.spark.task import Task
from spherere.storage.labelled import FOLDS
from spherere.storage.location import Location
from spherere.storage.shards import Shards
from spherere.training.network import Examples, train_network

PARTITION_PAIRS = 50_000
_TERM_FOLDS = 7  # hiding a seventh of the terms costs about as many pairs as one fold of four
_BATCH = 4096


def sum_moments(
    task: Task, labelled: Labelled, lexicon: Lexicon, partitions: Sequence[tuple[int, int]]
) -> None:
    """A partition is (relation, start): a stretch of that relation's training pairs."""
    relation, start = partitions[task.block]
    rows = labelled.training
    rows = rows[labelled["relations"][rows] == relation][start : start + PARTITION_PAIRS]
    x, y = (
        unit(lexicon.arrays["node_vectors"][labelled[side][rows]])
        for side in ("subjects", "objects")
    )
    task.output.write_arrays({"moments": moments(x, y), "relation": np.array(relation)})


def solve_projections(task: Task, partitions: Sequence[Location], ridge: float) -> None:
    sums: dict[int, Array] = {}
    for file in partitions:
        partition = file.read_arrays()
        relation = int(partition["relation"])
        sums[relation] = sums.get(relation, 0) + partition["moments"]
    task.output.write_arrays(
        {"projections": np.stack([solve_projection(sums[m], ridge) for m in sorted(sums)])}
    )


def compute_features(
    task: Task, labelled: Labelled, lexicon: Lexicon, table: Shards, settings: Features
) -> None:
    """One fold's features, from a graph that lacks the fold's own pairs."""
    rows, knowledge = np.flatnonzero(labelled["folds"] == task.block), lexicon.knowledge
    if task.block < FOLDS and (settings.evidence or settings.votes):
        others = np.flatnonzero((labelled["folds"] != task.block) & (labelled["folds"] < FOLDS))
        knowledge = knowledge._replace(
            graph=build_graph(labelled.edges(others), len(labelled["keys"]), labelled.relations)
        )
    block = labelled.block(table)
    _, needs = pair_features(knowledge, block.pairs(slice(1)), settings)
    features = np.empty((len(rows), len(needs)), np.float16)
    for batch, pairs in block.batches(batch_size(task.job.memory_mb, labelled.relations, 0), rows):
        features[batch - rows[0]] = pair_features(knowledge, pairs, settings)[0]
    task.output.write_arrays({"features": features, "needs": needs})


def member_count(settings: Prior, features: Features) -> int:
    """A network per fold, and as many again for unseen terms where evidence could mislead."""
    return settings.folds * (
        2 if settings.folds > 1 and (features.evidence or features.votes) else 1
    )


def train_prior(
    task: Task,
    labelled: Labelled,
    lexicon: Lexicon,
    features: Shards,
    projections: Location,
    settings: Prior,
    gap_scale: float,
    seed: int,
) -> Stats:
    """Train one network, and predict the pairs that it was kept from."""
    expert, fold = divmod(task.block, settings.folds)
    rng, needs = keyed_rng(seed, "prior", task.block), features.shard(0)["needs"]
    training = labelled.training
    if EXPERTS[expert] == "unseen":
        hidden = scramble(labelled["keys"], seed) % max(_TERM_FOLDS, settings.folds) == fold
        subject, object_ = (
            hidden[labelled["subjects"][training]],
            hidden[labelled["objects"][training]],
        )
        taught, asked = training[~subject & ~object_], training[subject & object_]
    else:
        own = labelled["folds"][training] % settings.folds == fold
        taught, asked = training[~own], training[own]
    if not len(taught):  # one fold, or very few pairs
        taught = training
    general = np.flatnonzero(needs == NEITHER)

    def visible(rows: Array) -> tuple[Array, Array]:
        dense = features.take(rows, ["features"])["features"]
        if EXPERTS[expert] == "unseen":
            return to_float32(dense[:, general]), np.full(len(rows), SUBJECT | OBJECT, np.uint8)
        # Keyed on the batch, so that a resumed run hides the same terms.
        chance = keyed_rng(seed, "hide", task.block, *rows[:4].tolist())
        hidden = hidden_terms(len(rows), settings.hide_terms if needs.any() else 0, chance)
        return hide(to_float32(dense), needs, hidden), hidden

    vectors, subjects, objects = (
        lexicon.arrays["node_vectors"],
        labelled["subjects"],
        labelled["objects"],
    )
    examples = Examples(
        vectors, subjects, objects, labelled["relations"], lambda rows: (visible(rows)[0], None)
    )
    weights, stats = train_network(
        examples,
        taught,
        projections.read_arrays()["projections"],
        settings,
        int(rng.integers(2**31)),
        task.training(),
        gap_scale,
    )
    network = as_weights(weights, task.device)
    log_prior, hidden_ends = (
        np.empty((len(asked), labelled.relations), np.float32),
        np.empty(len(asked), np.uint8),
    )
    for start in range(0, len(asked), _BATCH):
        part = slice(start, start + _BATCH)
        dense, hidden_ends[part] = visible(asked[part])
        log_prior[part] = log_probabilities(
            network,
            network_inputs(
                vectors, subjects[asked[part]], objects[asked[part]], dense, task.device
            ),
        )
    task.output.write_arrays(
        {
            **{f"network.{name}": array for name, array in weights.items()},
            "rows": asked,
            "log_prior": log_prior,
            "hidden": hidden_ends,
        }
    )
    return stats


def gather_prior(
    task: Task,
    labelled: Labelled,
    lexicon: Lexicon,
    features: Shards,
    members: Sequence[Location],
    folds: int,
) -> None:
    """Stack the networks into `prior.safetensors`, and give every labelled pair its prior."""
    outputs = [file.read_arrays() for file in members]
    prior = {"relations": np.array(labelled.relations), "needs": features.shard(0)["needs"]}
    for expert, start in zip(EXPERTS, range(0, len(outputs), folds), strict=False):
        stack = stack_members(
            [with_prefix(output, "network.") for output in outputs[start : start + folds]]
        )
        prior |= {f"{expert}.{name}": array for name, array in stack.items()}
    (task.folder / "prior.safetensors").write_arrays(prior)

    ends = np.stack([labelled["subjects"], labelled["objects"]], axis=1)
    seen = _seen_elsewhere(labelled)[ends]
    seen[labelled["folds"] == FOLDS] = (
        np.diff(lexicon.arrays["edge_starts"])[ends[labelled["folds"] == FOLDS]] > 0
    )
    log_prior = np.empty((len(labelled), labelled.relations), np.float32)
    for output in outputs:  # the networks for unseen terms come last, and overrule
        log_prior[output["rows"]] = output["log_prior"]
        seen[output["rows"]] &= (output["hidden"][:, None] & [SUBJECT, OBJECT]) == 0
    networks = PriorNetworks(prior, task.device)
    for start in range(len(labelled.training), len(labelled), _BATCH):
        rows = np.arange(start, min(start + _BATCH, len(labelled)))
        dense = features.take(rows, ["features"])["features"]
        log_prior[rows] = networks(
            lexicon.arrays["node_vectors"], ends[rows, 0], ends[rows, 1], dense, seen[rows]
        )
    task.output.write_arrays({"log_prior": log_prior, "seen": seen})


def _seen_elsewhere(labelled: Labelled) -> Array:
    """Per term, whether it is in several folds, and so in the graph that each of its pairs saw."""
    training = labelled.training
    folds = np.zeros(len(labelled["keys"]), np.int64)
    for side in ("subjects", "objects"):
        np.bitwise_or.at(
            folds, labelled[side][training], 1 << labelled["folds"][training].astype(np.int64)
        )
    several: Array = np.bitwise_count(folds) > 1
    return several
