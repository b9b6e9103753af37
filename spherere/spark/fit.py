"""Fit: from labelled pairs to a model, component after component."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from spherere.components.classifier.fit import ClassifierData, fit_classifier
from spherere.components.decision.fit import FittedDecision, fit_decision
from spherere.components.encoder.fit import fit_encoder
from spherere.components.mixture.fit import fit_mixture
from spherere.components.prior.fit import FittedPrior, fit_prior
from spherere.components.prior.projections import fit_projections
from spherere.components.screen.fit import train_screen
from spherere.components.sphere import JointVectors
from spherere.components.sphere.fit import FittedSphere, fit_sphere
from spherere.components.sphere.placement import BlockWalks, place_training
from spherere.config import Config
from spherere.corpus.pieces import Piece, Text, text_pieces
from spherere.errors import counted
from spherere.inference.files import ModelFiles, terms_part
from spherere.stages.runner import Runner
from spherere.storage.artifact import Stored
from spherere.storage.location import Location
from spherere.terms.collection import Collection
from spherere.terms.fit import TrainingSet, fit_terms
from spherere.terms.labelled import LabelledFile
from spherere.terms.sources import Source
from spherere.terms.sources.coverage import Coverage
from spherere.terms.sources.finding import held_parts
from spherere.terms.text import TextCoverage, labelled_text
from spherere.terms.trial import Verdict, tried_sources
from spherere.training.session import TrainingRecord

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Groundwork:
    """All that depends on the labelled pairs alone."""

    sources: Sequence[Source]
    training: TrainingSet
    coverage: Coverage
    prior: FittedPrior
    probes: Verdict | None
    pieces: Sequence[Piece]  # of the corpus, if there is one
    text_coverage: TextCoverage | None


@dataclass(frozen=True)
class Fitted:
    model: ModelFiles
    joint: Stored[JointVectors] | None
    metrics: dict[str, Any]  # as they stand in metrics.json


def lay_groundwork(
    runner: Runner, config: Config, file: LabelledFile, sources: Sequence[Source], text: Text | None = None
) -> Groundwork:
    pairs, terms = counted(sum(file.relation_sizes), "labelled pair"), counted(file.terms, "term")
    log.info("%s of %s; relations: %s", pairs, terms, ", ".join(file.labels.relations))
    if file.labels.unrelated is None and not config.mixture.learn:
        log.warning(
            "No label means unrelated, so every pair will be given some relation. "
            "Name one with --unrelated, or add unrelated pairs with `spherere prepare`."
        )
    pieces = text_pieces(runner, text) if text else []
    statistics, text_coverage = labelled_text(runner, text, pieces, file.pairs) if text else (None, None)
    sources, verdict = tried_sources(runner, file, sources)
    training, coverage = fit_terms(runner, file, sources, config.terms)
    projections = fit_projections(runner, training, config.projection)
    training = replace(training, text=statistics)
    prior = fit_prior(runner, training, projections, config.features.groups, config.prior, config.seed)
    return Groundwork(sources, training, coverage, prior, verdict, pieces, text_coverage)


def walk_capacity(config: Config, relations: int) -> int:
    """The most pairs whose directions, one per relation, fit in a task's memory."""
    floats = relations * config.terms.dimension + 4 * config.skipgram.dimension
    return max(config.job.memory_mb * 2**20 // (4 * floats), 100)


def fit_model(
    runner: Runner, config: Config, ground: Groundwork, collection: Collection, encoder_source: Source | None
) -> Fitted:
    training, prior, seed, workers = ground.training, ground.prior, config.seed, config.workers
    capacity, calibrated = walk_capacity(config, training.classes), config.decision.calibrate

    sphere = fit_sphere(runner, training, prior, collection, config.sphere, capacity, workers)
    by_walks = BlockWalks(config.sphere, sphere.joint) if config.placement.way == "walks" else None
    vectors = place_training(
        runner, training, prior.held_out, sphere.frame, by_walks, min(config.job.block_pairs, capacity)
    )
    data = ClassifierData(training, prior.projections, prior.held_out, vectors, config.classifier)
    classifier = fit_classifier(runner, data, workers, seed, calibrated)
    parts: list[Stored[Any]] = [sphere.frame.stored_anchors, classifier.weights]
    records, encoder = {"skipgram": sphere.records, "classifier": classifier.records}, None

    if encoder_source:
        encoder = fit_encoder(
            runner, training, prior.held_out, classifier, encoder_source, config.encoder, workers, seed
        )
        records["encoder"] = encoder.records
    opinions = encoder.opinions if encoder else ()
    decision = runner.one(
        fit_decision, training.file, classifier.beliefs, opinions, config.encoder, calibrated
    )
    parts.append(decision.rule)
    if encoder and decision.encoder:
        if decision.encoder.used:
            parts.append(encoder.weights)
        else:
            log.warning(
                "The pair encoder adds nothing on the held-out pairs, so it is left out. "
                "More encoder.max_steps may help, or an encoder.model of the terms' language; "
                "encoder.least_gain=null keeps it."
            )

    unrelated = training.file.labels.unrelated
    if unrelated is not None and config.features.evidence and not by_walks:
        parts.append(runner.one(train_screen, training, prior.held_out, prior.model.groups, unrelated, seed))
    if config.mixture.learn:
        groups, shares = prior.model.groups, decision.shares
        parts.append(
            fit_mixture(runner, training, ground.sources, groups, shares, ground.pieces, config.mixture, seed)
        )
    return Fitted(_model(config, ground, parts), sphere.joint, _metrics(ground, sphere, decision, records))


def _model(config: Config, ground: Groundwork, later: Sequence[Stored[Any]]) -> ModelFiles:
    training, prior, labels = ground.training, ground.prior, ground.training.file.labels
    lexicon, groups = training.lexicon, prior.model.groups
    stored: list[Stored[Any]] = [
        lexicon.stored_space,
        lexicon.stored_graph,
        prior.projections,
        prior.model.weights,
        prior.pairs,
        *later,
    ]
    if prior.model.textless and training.text and training.text.space:
        stored += [prior.model.textless, training.text.space]
    parts: dict[str, Location] = {each.kind.PART: each.file for each in stored}
    parts |= {
        terms_part(shard): file
        for shard, file in enumerate(training.table.files)
        if isinstance(file, Location)
    }
    parts |= held_parts(ground.sources)
    sources = tuple(source.saved() for source in ground.sources)
    return ModelFiles(
        labels.relations,
        labels.unrelated,
        training.file.shapes,
        training.file.terms,
        sources,
        groups,
        groups,
        config.portable(),
        parts,
    )


def _metrics(
    ground: Groundwork,
    sphere: FittedSphere,
    decision: FittedDecision,
    records: Mapping[str, Sequence[TrainingRecord]],
) -> dict[str, Any]:
    file = ground.training.file
    return {
        "labelled": dict(zip(file.labels.relations, file.relation_sizes, strict=True)),
        "dimension": ground.training.dimension,
        "coverage": asdict(ground.coverage),
        **({"probes": asdict(ground.probes) | {"used": ground.probes.helps}} if ground.probes else {}),
        **({"corpus": asdict(ground.text_coverage)} if ground.text_coverage else {}),
        "sample": {
            "labelled": sphere.sample.labelled,
            "unlabelled": sphere.sample.unlabelled,
            "visited": sphere.visited,
        },
        "losses": {"prior": ground.prior.losses} | {name: ranks[0].losses for name, ranks in records.items()},
        "ranks": {
            name: [
                {"rows_read": rank.rows_read, "checksum": rank.checksum, "resumed_at": rank.resumed_at}
                for rank in ranks
            ]
            for name, ranks in records.items()
        },
        "held_out": decision.held_out,
        "margin": decision.margin,
        **({"without_encoder": decision.without_encoder} if decision.without_encoder else {}),
        **({"encoder": asdict(decision.encoder)} if decision.encoder else {}),
    }
