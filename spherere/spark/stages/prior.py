"""The projections, the labelled pairs' features, and the prior that is learnt from both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spherere.config import Features, Prior
from spherere.inference.lexicon import Lexicon
from spherere.inference.prior import EXPERTS, PriorNetworks, expert_columns, route
from spherere.method.arrays import Array, keyed_rng, scramble, unit, with_prefix
from spherere.method.features import BOTH, NEITHER, OBJECT, SUBJECT, PairFeatures, hidden_terms, hide
from spherere.method.graph import build_graph
from spherere.method.inputs import Inputs
from spherere.method.network import as_weights, log_probabilities, stack_members, to_float16, to_float32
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
_ASKED_HIDDEN = 0.12
_BATCH = 4096


def sum_moments(
    task: Task, labelled: Labelled, lexicon: Lexicon, partitions: Sequence[tuple[int, int]]
) -> None:
    """A partition is (relation, start): a stretch of that relation's training pairs."""
    relation, start = partitions[task.block]
    rows = labelled.training
    rows = rows[labelled["relations"][rows] == relation][start : start + PARTITION_PAIRS]
    x, y = (unit(lexicon.arrays["node_vectors"][labelled[side][rows]]) for side in ("subjects", "objects"))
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
        knowledge = replace(
            knowledge, graph=build_graph(labelled.edges(others), len(labelled["keys"]), labelled.relations)
        )
    block = labelled.block(table)
    needs = PairFeatures(knowledge, block.pairs(slice(1)), settings).needs()
    features = np.empty((len(rows), len(needs)), np.float16)
    for batch, pairs in block.batches(lexicon.batch_size(task.job.memory_mb), block.by_subject(rows)):
        for part, computed in PairFeatures(knowledge, pairs, settings).batches():
            features[batch[part] - rows[0]] = to_float16(computed)
    task.output.write_arrays({"features": features, "needs": needs})


def member_count(settings: Prior, features: Features) -> int:
    """A network per fold, for each expert if evidence could mislead on unseen terms."""
    routed = settings.folds > 1 and (features.evidence or features.votes)
    return settings.folds * (len(EXPERTS) if routed else 1)


def _taught_and_asked(
    labelled: Labelled, expert: int, fold: int, folds: int, seed: int
) -> tuple[Array, Array]:
    """A member's training pairs, and the pairs that it is kept from and then predicts."""
    rows = labelled.training
    if EXPERTS[expert] == "both_unseen":  # a network remembers terms by their vectors too
        hidden = scramble(labelled["keys"], seed) % max(_TERM_FOLDS, folds) == fold
        subject, object_ = hidden[labelled["subjects"][rows]], hidden[labelled["objects"][rows]]
        taught, asked = rows[~subject & ~object_], rows[subject & object_]
    else:
        own = labelled["folds"][rows] % folds == fold
        taught, asked = rows[~own], rows[own]
    return taught if len(taught) else rows, asked  # with one fold, or very few pairs


def _gentler(settings: Prior) -> Prior:
    halved = {"batch": max(settings.batch // 2, 1), "rate": settings.rate / 2}
    return settings.model_copy(update=halved | {"layers": 1, "min_steps": 2 * settings.min_steps})


def _leaning_on_evidence(settings: Prior) -> Prior:
    scales = ("projection_scale", "gap_scale")
    return settings.model_copy(
        update={name: getattr(settings, name) * settings.seen_scale for name in scales}
    )


def train_prior(
    task: Task,
    labelled: Labelled,
    lexicon: Lexicon,
    features: Shards,
    projections: Location,
    settings: Prior,
    seed: int,
) -> Stats:
    """Train one network, and predict the pairs that it was kept from."""
    expert, fold = divmod(task.block, settings.folds)
    taught, asked = _taught_and_asked(labelled, expert, fold, settings.folds, seed)
    needs = features.shard(0)["needs"]
    matrices = projections.read_arrays()["projections"]
    if len(labelled.training) < settings.small_below:
        settings = _gentler(settings)
    if task.blocks > settings.folds and EXPERTS[expert] != "both_unseen":
        settings = _leaning_on_evidence(settings)
        if EXPERTS[expert] == "both_seen":
            matrices = matrices[:, : settings.seen_components, : settings.seen_components]

    def visible(rows: Array, share: float) -> tuple[Array, Array]:
        dense = to_float32(expert_columns(features.take(rows, ["features"])["features"], needs, expert))
        if EXPERTS[expert] != "one_unseen":
            return dense, np.full(len(rows), BOTH if expert else NEITHER, np.uint8)
        # Keyed on the batch, so that a resumed run hides the same terms.
        hidden = hidden_terms(len(rows), share, keyed_rng(seed, "hide", fold, *rows[:4].tolist()))
        return hide(dense, needs, hidden), hidden

    vectors, subjects, objects = (lexicon.arrays["node_vectors"], labelled["subjects"], labelled["objects"])
    weights, stats = train_network(
        Examples(
            vectors,
            subjects,
            objects,
            labelled["relations"],
            lambda rows: (visible(rows, settings.hide_terms)[0], None),
        ),
        taught,
        matrices,
        settings,
        int(keyed_rng(seed, "prior", task.block).integers(2**31)),
        task.training(),
        settings.gap_scale,
    )
    network = as_weights(weights, task.device)
    log_prior, hidden = (
        np.empty((len(asked), labelled.relations), np.float32),
        np.empty(len(asked), np.uint8),
    )
    for start in range(0, len(asked), _BATCH):
        part, rows = slice(start, start + _BATCH), asked[start : start + _BATCH]
        dense, hidden[part] = visible(rows, _ASKED_HIDDEN)
        log_prior[part] = log_probabilities(network, Inputs(vectors, subjects[rows], objects[rows], dense))
    saved = {f"network.{name}": array for name, array in weights.items()}
    task.output.write_arrays(saved | {"rows": asked, "log_prior": log_prior, "hidden": hidden})
    return stats


def gather_prior(
    task: Task,
    labelled: Labelled,
    lexicon: Lexicon,
    features: Shards,
    members: Sequence[Location],
    folds: int,
) -> None:
    """Stack the networks into `prior.safetensors`, and give every labelled pair its held-out prior.

    Some pairs' `log_prior` has terms hidden, as `known` tells, so that the classifier meets unseen
    terms too. `informed` is the prior with nothing hidden.
    """
    outputs = [file.read_arrays() for file in members]
    prior = {"relations": np.array(labelled.relations), "needs": features.shard(0)["needs"]}
    for expert, start in zip(EXPERTS, range(0, len(outputs), folds), strict=False):
        stack = stack_members([with_prefix(output, "network.") for output in outputs[start : start + folds]])
        prior |= {f"{expert}.{name}": array for name, array in stack.items()}
    (task.folder / "prior.safetensors").write_arrays(prior)

    ends, first_validation = (
        np.stack([labelled["subjects"], labelled["objects"]], axis=1),
        len(labelled.training),
    )
    known = _familiarity(labelled)
    informed = np.empty((len(labelled), labelled.relations), np.float32)
    for output in outputs[:folds]:
        informed[output["rows"]] = output["log_prior"]
    networks = PriorNetworks(prior, task.device)
    for start in range(first_validation, len(labelled), _BATCH):
        rows = np.arange(start, min(start + _BATCH, len(labelled)))
        dense = features.take(rows, ["features"])["features"]
        informed[rows] = networks(
            Inputs(lexicon.arrays["node_vectors"], ends[rows, 0], ends[rows, 1], dense), known[rows]
        )
    log_prior = informed.copy()
    for member, output in enumerate(outputs[folds:], folds):
        left = known[output["rows"]] * (output["hidden"][:, None] & [SUBJECT, OBJECT] == 0)
        routed = route(left) == member // folds
        log_prior[output["rows"][routed]], known[output["rows"][routed]] = (
            output["log_prior"][routed],
            left[routed],
        )
    task.output.write_arrays({"log_prior": log_prior, "known": known, "informed": informed})


def _familiarity(labelled: Labelled) -> Array:
    """`features.familiarity` of each pair, in the graph of the folds other than its own."""
    rows, own_fold = labelled.training, 1 << labelled["folds"].astype(np.int64)
    ends = labelled["subjects"], labelled["objects"]
    folds = np.zeros((2, len(labelled["keys"])), np.int64)  # per side and term, a bit for each fold
    for side, terms in enumerate(ends):
        np.bitwise_or.at(folds[side], terms[rows], own_fold[rows])
    elsewhere = [folds[:, terms] & ~own_fold > 0 for terms in ends]
    return np.stack(
        [found.any(axis=0).astype(np.int8) + found[side] for side, found in enumerate(elsewhere)], axis=1
    )
