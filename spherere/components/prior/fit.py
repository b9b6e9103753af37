"""The labelled pairs' features, the networks that learn from them, and each pair's held-out prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spherere.components.prior import (
    HeldOutPriors,
    Prior,
    PriorWeights,
    Projections,
    TextlessWeights,
    TrainingPairs,
)
from spherere.components.prior.members import BATCH, Ensemble, MemberOutput, train_prior
from spherere.components.prior.predictor import Expert, PriorModel, PriorNetworks, route
from spherere.features.group import OBJECT, SUBJECT
from spherere.features.pairs import UNSEEN, PairFeatures, never_meet, read_labelled_pairs
from spherere.method.arrays import Array
from spherere.method.graph import build_graph
from spherere.method.inputs import Ends, Inputs
from spherere.method.network import stack_members, to_float16
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Artifact, Stored
from spherere.storage.shards import Shards
from spherere.terms.fit import TrainingSet
from spherere.terms.labelled import SLICES, VALIDATION, Labelled


@dataclass(frozen=True)
class FeatureRows(Artifact):
    features: Array
    needs: Array


@dataclass(frozen=True)
class FittedPrior:
    model: PriorModel
    projections: Stored[Projections]
    held_out: Stored[HeldOutPriors]
    pairs: Stored[TrainingPairs]
    losses: list[float]  # of its first network


def fit_prior(
    runner: Runner,
    training: TrainingSet,
    projections: Stored[Projections],
    groups: tuple[str, ...],
    settings: Prior,
    seed: int,
) -> FittedPrior:
    computed = runner.map(compute_features, range(SLICES + 1), training, groups)
    features = Shards(tuple(each.file for each in computed), training.file.slice_sizes)
    routed = settings.folds > 1 and read_labelled_pairs(groups)
    reads_gap, is_informed = "interactions" in groups, training.is_probed or bool(training.text)
    ensemble = Ensemble(
        settings, routed, reads_gap, is_informed, bool(training.text), features, projections, seed
    )
    outputs, records = zip(*runner.map(train_prior, ensemble.members, training, ensemble), strict=True)
    textless_outputs = []
    if training.text:
        plain = replace(ensemble, is_informed=training.is_probed, reads_text=False)
        textless_outputs = [output for output, _ in runner.map(train_prior, plain.members, training, plain)]
    weights, textless, held_out, pairs = runner.one(
        gather_prior, training, ensemble, outputs, textless_outputs
    )
    model = PriorModel(training.lexicon, weights, textless, groups)
    return FittedPrior(model, projections, held_out, pairs, records[0].losses)


@stage("Computing the labelled pairs' features")
def compute_features(
    task: Task, own: int, training: TrainingSet, groups: tuple[str, ...]
) -> Stored[FeatureRows]:
    """One slice's features, from a graph that lacks the slice's own pairs."""
    labelled, knowledge = training.load(), training.lexicon.knowledge
    rows = np.flatnonzero(labelled.slices == own)
    if own != VALIDATION and read_labelled_pairs(groups):
        others = np.flatnonzero((labelled.slices != own) & (labelled.slices != VALIDATION))
        knowledge = replace(
            knowledge, graph=build_graph(labelled.edges(others), len(labelled.keys), training.classes)
        )
    block = training.block(labelled)
    needs = PairFeatures(knowledge, block.pairs(slice(1)), groups).needs()
    features = np.empty((len(rows), len(needs)), np.float16)
    for batch, pairs in block.batches(
        training.lexicon.batch_size(task.job.memory_mb), block.by_subject(rows)
    ):
        for part, computed in PairFeatures(knowledge, pairs, groups).batches():
            features[batch[part] - rows[0]] = to_float16(computed)
    return task.save(FeatureRows(features, needs))


@stage("Joining the prior's networks")
def gather_prior(
    task: Task,
    training: TrainingSet,
    ensemble: Ensemble,
    outputs: Sequence[Stored[MemberOutput]],
    textless_outputs: Sequence[Stored[MemberOutput]],
) -> tuple[
    Stored[PriorWeights], Stored[TextlessWeights] | None, Stored[HeldOutPriors], Stored[TrainingPairs]
]:
    labelled, stored_textless = training.load(), None
    weights, priors = _gathered(PriorWeights, training, ensemble, outputs, task.device)
    if textless_outputs:
        textless, plain = _gathered(TextlessWeights, training, ensemble, textless_outputs, task.device)
        stored_textless = task.save(textless)
        for batch in np.array_split(np.arange(len(labelled)), len(labelled) // BATCH + 1):
            apart = batch[never_meet(ensemble.dense(batch), weights.needs)]
            priors.log_prior[apart], priors.informed[apart] = plain.log_prior[apart], plain.informed[apart]
    rows = labelled.training
    pairs = TrainingPairs(
        labelled.subjects[rows],
        labelled.objects[rows],
        labelled.relations[rows],
        priors.informed[rows].astype(np.float16),
        labelled.texts,
    )
    return task.save(weights), stored_textless, task.save(priors), task.save(pairs)


def _gathered[Weights: PriorWeights](
    kind: type[Weights],
    training: TrainingSet,
    ensemble: Ensemble,
    stored: Sequence[Stored[MemberOutput]],
    device: str,
) -> tuple[Weights, HeldOutPriors]:
    outputs: dict[Expert, list[MemberOutput]] = {expert: [] for expert in Expert}
    for member, output in zip(ensemble.members, stored, strict=True):
        outputs[member.expert].append(output.load())
    stacks = (stack_members([each.network for each in own]) if own else {} for own in outputs.values())
    weights = kind(np.array(training.classes), ensemble.needs, *stacks)

    labelled = training.load()
    known, rows = _familiarity(labelled), labelled.training
    informed = np.empty((len(labelled), training.classes), np.float32)
    for each in outputs[Expert.BOTH_SEEN]:
        informed[each.rows] = each.log_prior
    networks = PriorNetworks(weights, device)
    ends = Ends(training.lexicon.known.node_vectors, labelled.subjects, labelled.objects)
    for start in range(len(rows), len(labelled), BATCH):  # the validation pairs
        batch = np.arange(start, min(start + BATCH, len(labelled)))
        informed[batch] = networks(Inputs(ensemble.dense(batch), ends.take(batch)), known[batch])

    log_prior = informed.copy()
    for expert in (Expert.ONE_UNSEEN, Expert.BOTH_UNSEEN):
        for each in outputs[expert]:
            is_hidden = (each.hidden[:, None] & [SUBJECT, OBJECT]) != 0
            as_shown = np.where(is_hidden, UNSEEN, known[each.rows])
            is_own = route(as_shown) == expert
            log_prior[each.rows[is_own]], known[each.rows[is_own]] = each.log_prior[is_own], as_shown[is_own]
    return weights, HeldOutPriors(log_prior, known, informed)


def _familiarity(labelled: Labelled) -> Array:
    """`features.pairs.familiarity` of each pair, in the graph of the slices other than its own."""
    rows, own_slice = labelled.training, 1 << labelled.slices.astype(np.int64)
    ends = labelled.subjects, labelled.objects
    slices = np.zeros((2, len(labelled.keys)), np.int64)  # per side and term, a bit for each slice
    for side, terms in enumerate(ends):
        np.bitwise_or.at(slices[side], terms[rows], own_slice[rows])
    elsewhere = [(slices[:, terms] & ~own_slice) != 0 for terms in ends]
    return np.stack(
        [found.any(axis=0).astype(np.int8) + found[side] for side, found in enumerate(elsewhere)], axis=1
    )
