"""`run` and `predict`, from checked inputs to published results."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from spherere.components.mixture import Estimate
from spherere.config import Config
from spherere.corpus.counts import Statistics
from spherere.corpus.patterns import PatternSpace
from spherere.corpus.pieces import Text, text_pieces
from spherere.inference.files import ModelFiles, save_model
from spherere.inference.one_way import prior_of
from spherere.spark.apply import apply, prepare_report, publish
from spherere.spark.estimate import estimated
from spherere.spark.fit import Groundwork, fit_model, lay_groundwork, walk_capacity
from spherere.stages.runner import Runner
from spherere.stages.task import Task, stage
from spherere.storage.given import saved_file
from spherere.storage.location import Location
from spherere.storage.output import Scored
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.reader import no_pairs
from spherere.storage.settings import Input
from spherere.storage.shards import Shards
from spherere.terms.blocks import BlockFile, read_blocks
from spherere.terms.collection import Collection, collect
from spherere.terms.labelled import HeldOut, LabelledFile, copy_labelled, read_labelled
from spherere.terms.lexicon import Lexicon
from spherere.terms.new_terms import describe_collection
from spherere.terms.sources import Source
from spherere.terms.sources.coverage import Coverage
from spherere.terms.text import collection_text

# A pair may take an encoder 100 ms, so a small collection too should spread over the cores.
_FEWEST_FOR_ENCODER, _MOST_FOR_ENCODER = 500, 10_000
_BYTES_PER_BLOCK_PAIR = 200  # which cuts a file into about ten blocks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunInputs:
    train: Sequence[PairFile]
    validation: Sequence[PairFile]
    pairs: Sequence[PairFile]  # none stands for the training pairs
    sources: Sequence[Source]
    encoder: Source | None
    reading: Input | None = None  # of `pairs`, if they are not laid out as the user's files are
    text: Text | None = None


def _block_pairs(config: Config, relations: int, file: PairFile) -> int:
    """By the file alone, so that a scheduled run cuts it as a full one does."""
    limits = [config.job.block_pairs]
    if config.placement.way == "walks":
        limits.append(walk_capacity(config, relations))
    if config.encoder.model:
        limits += [max(file.size // _BYTES_PER_BLOCK_PAIR, _FEWEST_FOR_ENCODER), _MOST_FOR_ENCODER]
    return min(limits)


def shipped(runner: Runner, source: Source) -> Source:
    """Copy a source into the work folder, since executors may reach no hub and no disk of ours."""
    return source if runner.cluster.local else source.ship(runner.folder("source", source.identity))


def described_collection(
    runner: Runner,
    config: Config,
    blocks: Sequence[BlockFile],
    lexicon: Lexicon,
    known: Shards,
    find_sources: Callable[[], Sequence[Source]],
    text: Statistics | None = None,
) -> tuple[Collection, Coverage]:
    new, coverage = describe_collection(runner, blocks, lexicon, find_sources, config.terms.min_coverage)
    return collect(runner, blocks, lexicon, known, new, text), coverage


def collection_for(
    runner: Runner, config: Config, model: ModelFiles, blocks: Sequence[BlockFile], text: Text | None
) -> tuple[Collection, Coverage]:
    """The blocks with their terms described for a saved model."""

    def find_sources() -> list[Source]:
        return [shipped(runner, source) for source in model.find_sources(config)]

    found = None
    if text:
        pieces, stored = text_pieces(runner, text), [each.block for each in blocks]
        found = collection_text(runner, pieces, stored, model.part(PatternSpace), config.corpus.quotes)
    return described_collection(
        runner, config, blocks, prior_of(model).lexicon, model.known_terms(), find_sources, found
    )


def estimate_for(runner: Runner, config: Config, model: ModelFiles, collection: Collection) -> Estimate:
    given = config.mixture.estimate
    return estimated(runner, model, collection)[0] if given is None else given


def labelled_file(
    runner: Runner, config: Config, train: Sequence[PairFile], validation: Sequence[PairFile]
) -> LabelledFile:
    held_out = HeldOut(config.held_out if config.decision.calibrate else 0, bool(config.encoder.model))
    return runner.one(
        read_labelled,
        train,
        validation,
        config.input,
        config.unrelated,
        config.relations,
        held_out,
        config.seed,
        config.mixture.learn,
    )


def fit(runner: Runner, config: Config, train: Sequence[PairFile], sources: Sequence[Source]) -> ModelFiles:
    """A model without a pair encoder, and nothing else. Its parts lie in the work folder."""
    sources = [shipped(runner, source) for source in sources]
    ground = lay_groundwork(runner, config, labelled_file(runner, config, train, []), sources)
    none = collect(runner, [], ground.training.lexicon, ground.training.table, [])
    return fit_model(runner, config, ground, none, None).model


def begin_run(runner: Runner, config: Config, inputs: RunInputs) -> tuple[Groundwork, Collection, Coverage]:
    sources = [shipped(runner, source) for source in inputs.sources]
    file = labelled_file(runner, config, inputs.train, inputs.validation)
    # Both inputs are read first, so that a bad row is reported before any training.
    size = partial(_block_pairs, config, len(file.labels.relations))
    blocks = read_blocks(runner, inputs.pairs, inputs.reading or config.input, size)
    if not blocks:
        raise no_pairs(inputs.pairs)
    ground = lay_groundwork(runner, config, file, sources, inputs.text)
    space, found = ground.training.text and ground.training.text.space, None
    if space:
        found = collection_text(
            runner, ground.pieces, [each.block for each in blocks], space, config.corpus.quotes
        )
    return ground, *described_collection(
        runner, config, blocks, ground.training.lexicon, ground.training.table, lambda: ground.sources, found
    )


@stage("Saving the model")
def write_model(task: Task, model: ModelFiles) -> list[Location]:
    return save_model(model, task.folder)


def run(runner: Runner, config: Config, inputs: RunInputs) -> dict[str, Any]:
    prepare_report()
    if not inputs.pairs:
        own = runner.one(copy_labelled, inputs.train, config.input, config.unrelated, config.relations)
        reading = Input(strip_suffix=config.input.strip_suffix, uris=config.input.uris)
        inputs = replace(inputs, pairs=[saved_file(own)], reading=reading)
    ground, collection, coverage = begin_run(runner, config, inputs)
    fitted = fit_model(runner, config, ground, collection, inputs.encoder and shipped(runner, inputs.encoder))
    estimate = estimate_for(runner, config, fitted.model, collection)
    applied = apply(runner, fitted.model, collection, estimate, inputs.pairs, {}, fitted.joint)
    applied = replace(
        applied, metrics=applied.metrics | {"coverage": asdict(coverage), "fit": fitted.metrics}
    )
    saved = runner.one(write_model, fitted.model)
    return publish(runner, config, fitted.model, applied, {"job": "run", "model": "model"}, saved)


def predict(
    runner: Runner,
    config: Config,
    model: ModelFiles,
    files: Sequence[PairFile],
    record: Mapping[str, Any],
    kept: Mapping[str, Scored],
    text: Text | None,
) -> dict[str, Any]:
    prepare_report()
    scored = [file for file in files if str(file) not in kept]
    removed = runner.output.manifest()["inputs"].keys() - set(map(str, files))
    blocks = read_blocks(runner, scored, config.input, partial(_block_pairs, config, len(model.relations)))
    if not blocks and not any(entry["parts"] for entry in kept.values()):
        raise no_pairs(files)
    collection, coverage = collection_for(runner, config, model, blocks, text)
    if not kept:
        estimate = estimate_for(runner, config, model, collection)
    else:  # the rows that are kept were judged by the earlier estimate
        estimate = tuple(runner.output.manifest()["estimate"])
        if (
            blocks
            and config.mixture.estimate is None
            and not estimated(runner, model, collection, estimate)[1]
        ):
            if collection.pairs > sum(entry["tally"].get("pairs", 0) for entry in kept.values()):
                log.info(
                    "Most pairs are new and of another kind than the earlier ones, so all are scored again"
                )
                return predict(runner, config, model, files, record, {}, text)
            log.warning(
                "The new pairs are of another kind than those in %s, so their confidence is less true. "
                "Give them an --output of their own.",
                runner.output.root,
            )
    applied = apply(runner, model, collection, estimate, files, kept, write_vectors=record["vectors"])
    counts = {"scored": len(scored), "kept": len(kept), "removed": len(removed)}
    applied = replace(applied, metrics=applied.metrics | {"coverage": asdict(coverage), "files": counts})
    return publish(runner, config, model, applied, {**record, "estimate": estimate})
