"""The stages that turn files of pairs into a `Collection`, and what they need of term vectors."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from spherere.config import Config, Input
from spherere.errors import InputError
from spherere.inference.lexicon import Lexicon
from spherere.spark.runner import Runner, Stage
from spherere.spark.stages import collection
from spherere.storage.model import ModelFiles, shard_sizes
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.reader import no_pairs
from spherere.storage.shards import Shards
from spherere.storage.terms import normalise
from spherere.storage.vectors import Source, copy_source, model_sources

_FEW_TERMS = 20  # too few to tell low coverage from bad luck

log = logging.getLogger(__name__)


def read_blocks(runner: Runner, files: Sequence[PairFile], settings: Input, block_pairs: int) -> Stage:
    return runner.map(
        collection.read_pairs, len(files), files=files, settings=settings, block_pairs=block_pairs
    )


def require_pairs(read: Stage, files: Sequence[PairFile]) -> None:
    if not any(stats["sizes"] for stats in read.stats):
        raise no_pairs(files)


def describe(
    runner: Runner,
    read: Stage,
    model: ModelFiles,
    sources: Callable[[], Sequence[Source]],
    min_coverage: float,
) -> tuple[collection.Collection, dict[str, Any]]:
    """`sources` is called only if there are new terms, so known ones need no vector file or hub."""
    blocks = tuple(
        (file, place) for file, stats in enumerate(read.stats) for place in range(len(stats["sizes"]))
    )
    lexicon = Lexicon(model.parts["space"], model.parts["graph"])
    vocabulary = runner.map(collection.find_new_terms, folder=read.folder, blocks=blocks, lexicon=lexicon)
    new, known = vocabulary.stats[0]["terms"], vocabulary.stats[0]["known"]
    sizes = shard_sizes(new)
    described = runner.map(
        collection.describe_new_terms,
        len(sizes),
        vocabulary=vocabulary.file,
        sources=sources() if new else [],
        lexicon=lexicon,
    )
    coverage = check_coverage(described, new, "new", min_coverage, known)
    pairs = sum(sum(stats["sizes"]) for stats in read.stats)
    table = model.known_terms() + Shards(described.files, sizes)
    return collection.Collection(read.folder, blocks, pairs, lexicon, vocabulary.file, table), coverage


def check_coverage(stage: Stage, terms: int, kind: str, least: float, known: int = 0) -> dict[str, Any]:
    missing = sum(stats["missing"] for stats in stage.stats)
    examples = [term for stats in stage.stats for term in stats["examples"]][:20]
    shown = ", ".join(map(repr, examples[:5]))
    message = f"{missing:,} of {terms:,} {kind} terms have no vector, such as {shown}"
    total = terms + known
    if total - missing < least * total and (total >= _FEW_TERMS or kind == "labelled"):
        raise InputError(
            f"{message}. {_likely_cause(examples)} To go on regardless, lower terms.min_coverage."
        )
    if missing:
        log.warning("%s. Their pairs are marked missing_vector and undecided.", message)
    return {"terms": terms, "missing": missing, "examples": examples}


def _likely_cause(examples: Sequence[str]) -> str:
    if 2 * sum(normalise(term, Input(strip_suffix=True)) != term for term in examples) > len(examples):
        return "They end in a part of speech or a sense number: use --strip-suffix."
    if 2 * sum(term.isdigit() for term in examples) > len(examples):
        return "They look like ids, so the terms may be in other columns: use --columns."
    return "The vectors may be of another language or field: give others with --vectors."


def shipped(runner: Runner, source: Source) -> Source:
    """Copy a source into the work folder, since executors may reach no hub and no disk of ours."""
    return source if runner.local else copy_source(source, runner.folder("source", source.identity))


def saved_sources(runner: Runner, model: ModelFiles, config: Config) -> Callable[[], list[Source]]:
    return lambda: [shipped(runner, source) for source in model_sources(model.sources, config)]
