"""Fit: the stages from labelled pairs to a model, in order."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from spherere.config import Config, Encoder
from spherere.inference.lexicon import Lexicon
from spherere.inference.placement import Frame
from spherere.spark.collect import shipped, stage_coverage
from spherere.spark.runner import Runner, Stage
from spherere.spark.stages import classifier, encoder, labelled, placement, prior, screen, sphere
from spherere.spark.stages.collection import Collection
from spherere.storage.labelled import FOLDS
from spherere.storage.location import Location
from spherere.storage.model import ModelFiles, portable_config, shard_sizes, terms_part
from spherere.storage.pairs import PairFile
from spherere.storage.shards import Shards
from spherere.storage.vectors import Source

_WALK_BLOCKS = 2
_OPINIONS_PER_BLOCK = 128

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FittedPrior:
    """All that depends on the labelled pairs alone. `model` can give priors, and no more yet."""

    model: ModelFiles
    pairs: labelled.Labelled
    count: int
    lexicon: Lexicon
    priors: Location
    metrics: dict[str, Any]


@dataclass(frozen=True)
class Fitted:
    model: ModelFiles
    joint: Location | None
    metrics: dict[str, Any]


def read_labelled_pairs(
    runner: Runner, config: Config, train: Sequence[PairFile], validation: Sequence[PairFile]
) -> Stage:
    held_out = config.held_out if config.decision.calibrate else 0
    return runner.map(
        labelled.read_labelled,
        train=train,
        validation=validation,
        settings=config.input,
        unrelated=config.unrelated,
        held_out=held_out,
        seed=config.seed,
    )


def fit_prior(runner: Runner, config: Config, read: Stage, sources: Sequence[Source]) -> FittedPrior:
    facts = read.stats[0]
    relations, sizes = tuple(facts["relations"]), shard_sizes(facts["terms"])
    log.info("%s; relations: %s", facts["summary"], ", ".join(relations))
    if facts["unrelated"] is None:
        log.warning(
            "No label means unrelated, so every pair will be given some relation. "
            "Name one with --unrelated, or add unrelated pairs with `spherere prepare`."
        )
    pairs = labelled.Labelled(read.file, len(relations))
    raw = runner.map(labelled.embed_terms, len(sizes), vocabulary=read.file, sources=sources)
    coverage = stage_coverage(raw, sources, facts["terms"], "labelled", config.terms.min_coverage)
    space = runner.map(labelled.reduce_space, raw=raw.files, dimension=config.terms.dimension)
    graph = runner.map(labelled.index_graph, labelled=pairs, raw=raw.files, space=space.file)
    lexicon = Lexicon(space.file, graph.file)
    terms = runner.map(labelled.describe_terms, len(sizes), raw=raw.files, lexicon=lexicon)

    partitions = [
        (relation, start)
        for relation, size in enumerate(facts["relation_sizes"])
        for start in range(0, size, prior.PARTITION_PAIRS)
    ]
    moments = runner.map(
        prior.sum_moments, len(partitions), labelled=pairs, lexicon=lexicon, partitions=partitions
    )
    projections = runner.map(prior.solve_projections, partitions=moments.files, ridge=config.projection.ridge)
    computed = runner.map(
        prior.compute_features,
        FOLDS + 1,
        labelled=pairs,
        lexicon=lexicon,
        table=Shards(terms.files, sizes),
        settings=config.features,
    )
    shared = {
        "labelled": pairs,
        "lexicon": lexicon,
        "features": Shards(computed.files, tuple(facts["fold_sizes"])),
    }
    members = runner.map(
        prior.train_prior,
        prior.member_count(config.prior, config.features),
        **shared,
        projections=projections.file,
        settings=config.prior.model_copy(update={} if config.features.interactions else {"gap_scale": 0}),
        seed=config.seed,
    )
    priors = runner.map(prior.gather_prior, **shared, members=members.files, folds=config.prior.folds)
    parts = {
        "space": space.file,
        "graph": graph.file,
        "projections": projections.file,
        "prior": priors.folder / "prior.safetensors",
        **{terms_part(shard): file for shard, file in enumerate(terms.files)},
    }
    named = tuple(source.saved for source in sources)
    model = ModelFiles(
        relations, facts["unrelated"], facts["terms"], named, Config(features=config.features), parts
    )
    metrics = {
        "labelled": dict(zip(relations, facts["relation_sizes"], strict=True)),
        "dimension": space.stats[0]["dimension"],
        "coverage": coverage,
        "losses": {"prior": members.stats[0]["losses"]},
    }
    return FittedPrior(model, pairs, sum(facts["fold_sizes"]), lexicon, priors.file, metrics)


def walk_capacity(config: Config, relations: int) -> int:
    """The most pairs whose directions, one per relation, fit in a task's memory."""
    floats = relations * config.terms.dimension + 4 * config.skipgram.dimension
    return max(config.job.memory_mb * 2**20 // (4 * floats), 100)


def fit_rest(
    runner: Runner, config: Config, first: FittedPrior, collection: Collection, encoder_source: Source | None
) -> Fitted:
    model, pairs, lexicon, seed = first.model, first.pairs, first.lexicon, config.seed
    projections, capacity = model.parts["projections"], walk_capacity(config, pairs.relations)
    size = min(config.walks.sample, capacity)
    candidates = runner.map(
        sphere.sample_candidates,
        len(collection.blocks),
        collection=collection,
        model=model,
        size=size,
        seed=seed,
    )
    sample = runner.map(
        sphere.gather_sample,
        labelled=pairs,
        lexicon=lexicon,
        priors=first.priors,
        candidates=candidates.files,
        size=size,
        seed=seed,
    )
    walks = runner.map(
        sphere.sample_walks,
        _WALK_BLOCKS,
        sample=sample.file,
        projections=projections,
        settings=config.walks,
        seed=seed,
    )
    learnt = runner.train(
        sphere.learn_vectors,
        config.workers,
        walks=Shards(walks.files, tuple(stats["walks"] for stats in walks.stats)),
        sample=sample.file,
        settings=config.skipgram,
        anchors=config.placement.anchors,
        seed=seed,
    )
    frame = Frame(projections, learnt.folder / "anchors.safetensors")
    joint = learnt.folder / "joint.safetensors" if config.placement.keep_joint else None
    by_walks = (
        placement.BlockWalks(config.walks, config.block_skipgram, seed, joint)
        if config.placement.way == "walks"
        else None
    )
    blocks = min(-(-first.count // min(config.job.block_pairs, capacity)), first.count)
    placed = runner.map(
        placement.place_labelled,
        blocks,
        labelled=pairs,
        lexicon=lexicon,
        priors=first.priors,
        frame=frame,
        by_walks=by_walks,
    )
    vectors = Shards(placed.files, tuple(len(range(block, first.count, blocks)) for block in range(blocks)))
    data = classifier.ClassifierData(pairs, lexicon, first.priors, vectors, config.classifier)
    trained = runner.train(
        classifier.train_classifier, config.workers, data=data, projections=projections, seed=seed
    )
    calibration = runner.map(
        classifier.calibrate, data=data, classifier=trained.file, fit=config.decision.calibrate
    )
    parts = {**model.parts, "anchors": frame.anchors_file, "classifier": trained.file}
    training = {"skipgram": learnt, "classifier": trained}
    opinions = None
    if encoder_source:
        training["encoder"], opinions = _fit_encoder(runner, config, first, encoder_source, calibration)
        parts["encoder"] = training["encoder"].file
    decision = runner.map(
        classifier.fit_decision,
        labelled=pairs,
        calibration=calibration.file,
        opinions=opinions,
        sure_above=config.encoder.sure_above,
        relations=model.relations,
        unrelated=model.unrelated,
        fit=config.decision.calibrate,
    )
    if model.unrelated is not None and config.features.evidence and not by_walks:
        parts["screen"] = runner.map(
            screen.train_screen,
            labelled=pairs,
            lexicon=lexicon,
            table=model.known_terms(),
            priors=first.priors,
            unrelated=model.unrelated,
            seed=seed,
        ).file
    kept = runner.map(classifier.keep_pairs, labelled=pairs, priors=first.priors)
    parts |= {"decision": decision.file, "pairs": kept.file}
    metrics = first.metrics | {
        "sample": {name: sample.stats[0][name] for name in ("labelled", "unlabelled")}
        | {"visited": learnt.stats[0]["visited"]},
        "losses": first.metrics["losses"]
        | {name: stage.stats[0]["losses"] for name, stage in training.items()},
        "ranks": {
            name: [
                {key: rank[key] for key in ("rows_read", "checksum", "resumed_at")} for rank in stage.stats
            ]
            for name, stage in training.items()
        },
        **{
            name: value
            for name, value in decision.stats[0].items()
            if name in ("held_out", "without_encoder", "margin")
        },
    }
    return Fitted(replace(model, config=portable_config(config), parts=parts), joint, metrics)


def _fit_encoder(
    runner: Runner, config: Config, first: FittedPrior, source: Source, calibration: Stage
) -> tuple[Stage, Shards]:
    settings, source = config.encoder, shipped(runner, source)
    if config.workers > 1:  # a refusal on one of several ranks would pass for a crash
        runner.map(encoder.check_encoder, source=source, settings=Encoder(model=settings.model))
    trained = runner.train(
        encoder.train_encoder,
        config.workers,
        labelled=first.pairs,
        priors=first.priors,
        source=source,
        settings=settings.model_copy(update={"sure_above": 1}),  # which training does not read
        seed=config.seed,
    )
    blocks = max(min(-(-calibration.stats[0]["pairs"] // _OPINIONS_PER_BLOCK), 8), 1)
    asked = runner.map(
        encoder.ask_encoder,
        blocks,
        labelled=first.pairs,
        calibration=calibration.file,
        encoder=trained.file,
        settings=settings,
    )
    return trained, Shards(asked.files, tuple(stats["pairs"] for stats in asked.stats))
