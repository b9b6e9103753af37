"""The stages that turn files of pairs into a `Collection`, and what they need of term vectors."""

from collections.abc import Callable, Sequence
from typing import Any

from spherere.config import Config, Input
from spherere.inference.lexicon import Lexicon
from spherere.spark.runner import Runner, Stage
from spherere.spark.stages import collection
from spherere.storage.model import ModelFiles, shard_sizes
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.reader import no_pairs
from spherere.storage.shards import Shards
from spherere.storage.vectors import Source, copy_source, model_sources
from spherere.storage.vectors.coverage import check_coverage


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
    found = sources() if new else []
    described = runner.map(
        collection.describe_new_terms,
        len(sizes),
        vocabulary=vocabulary.file,
        sources=found,
        lexicon=lexicon,
    )
    coverage = stage_coverage(described, found, new, "new", min_coverage, known)
    pairs = sum(sum(stats["sizes"]) for stats in read.stats)
    table = model.known_terms() + Shards(described.files, sizes)
    return collection.Collection(read.folder, blocks, pairs, lexicon, vocabulary.file, table), coverage


def stage_coverage(
    stage: Stage, sources: Sequence[Source], terms: int, kind: str, least: float, known: int = 0
) -> dict[str, Any]:
    missing = sum(stats["missing"] for stats in stage.stats)
    examples = [term for stats in stage.stats for term in stats["examples"]][:20]
    check_coverage(sources, missing, examples, terms, kind, least, known)
    return {"terms": terms, "missing": missing, "examples": examples}


def shipped(runner: Runner, source: Source) -> Source:
    """Copy a source into the work folder, since executors may reach no hub and no disk of ours."""
    return source if runner.local else copy_source(source, runner.folder("source", source.identity))


def saved_sources(runner: Runner, model: ModelFiles, config: Config) -> Callable[[], list[Source]]:
    return lambda: [shipped(runner, source) for source in model_sources(model.sources, config)]
