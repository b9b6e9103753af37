"""`discover`: the order of its stages, from a vocabulary and a list of terms to ranked suggestions."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from spherere.config import Config, Discovery
from spherere.corpus.pieces import Text, text_pieces
from spherere.corpus.scan import scan
from spherere.inference.files import ModelFiles
from spherere.spark.jobs import shipped
from spherere.stages.notes import log_notes
from spherere.stages.runner import Runner
from spherere.storage.artifact import Stored
from spherere.storage.output import DISCOVERY_FILES
from spherere.terms import embedding_tasks
from spherere.terms.sources import Source
from spherere.terms.sources.coverage import Coverage, checked_coverage
from spherere.vocabulary.discovery import drafting, reranking, stages
from spherere.vocabulary.discovery.inputs import DiscoveryFiles
from spherere.vocabulary.discovery.lists import Scored
from spherere.vocabulary.discovery.publishing import Findings, write_results
from spherere.vocabulary.discovery.reading import Support, list_labels, read_statements
from spherere.vocabulary.discovery.rehearsal import RANKERS, Kind
from spherere.vocabulary.discovery.reranker import Opinions
from spherere.vocabulary.discovery.scene import rounds

_BLOCK_TEXTS, _BLOCK_TERMS = 2048, 4000
_FEW_BLOCKS = 2  # so that a small job too uses more than one core


def _blocks(count: int, size: int, least: int = 0) -> range:
    return range(max(-(-count // size), min(_FEW_BLOCKS, count), least))


def _with_text(runner: Runner, read: stages.Read, text: Text) -> tuple[stages.Read, Stored[Support]]:
    asked = runner.one(list_labels, read.catalogue, read.language.partition("-")[0] or text.language)
    statistics = scan(runner, text_pieces(runner, text), asked, 1)
    catalogue, support, sizes = runner.one(read_statements, read.catalogue, statistics)
    return replace(read, catalogue=catalogue, sizes=read.sizes | sizes), support


def _describe(
    runner: Runner, config: Config, read: stages.Read, sources: Sequence[Source]
) -> tuple[stages.Described, Coverage]:
    sources, least = [shipped(runner, source) for source in sources], config.terms.min_coverage
    shares = _blocks(read.sizes["texts"], _BLOCK_TEXTS, embedding_tasks(read.sizes["texts"]))
    embedded = runner.map(stages.embed_texts, shares, read.catalogue, sources)
    raw, known, new = zip(*embedded, strict=True)
    if read.sizes["concepts"]:
        checked_coverage(
            known, sources, "known", least, effect="Only their words can place a term near them."
        )
    coverage = checked_coverage(new, sources, "new", least, effect="They get no suggestions.")
    description = runner.one(stages.describe_entries, read.catalogue, raw)
    return stages.Described(read.catalogue, description, len(read.questions) - 1), coverage


def _train(
    runner: Runner, config: Config, described: stages.Described, concepts: int
) -> list[stages.Trained]:
    settings = config.discovery
    rehearsed = runner.map(
        stages.rehearse,
        range(rounds(concepts)),
        described,
        settings.candidates,
        config.seed,
        not settings.all_new,
    )
    kinds: list[Kind] = ["placing"] * any("placing" in each for each in rehearsed)
    kinds += ["matching"] * (not settings.all_new)
    items = [
        (kind, number, [each[kind] for each in rehearsed if kind in each])
        for kind in kinds
        for number in range(RANKERS)
    ]
    return runner.map(stages.train_ranker, items, described.catalogue, config.seed)


def _rerank(
    runner: Runner,
    config: Config,
    source: Source,
    read: stages.Read,
    places: Sequence[Stored[Scored]],
    held_out: Sequence[Stored[Scored]],
) -> list[tuple[Stored[Opinions], Stored[Opinions]]]:
    source = shipped(runner, source)
    if config.workers > 1:  # a refusal on one of several ranks would pass for a crash
        runner.one(reranking.check_reranker, source, read.catalogue)
    ranks = runner.train(
        reranking.train_reranker, config.workers, source, read.catalogue, held_out, config.seed
    )
    (weights,) = filter(None, ranks)
    return runner.map(reranking.rerank, places, source, read.catalogue, weights, held_out)


def _rehearsed(
    runner: Runner,
    config: Config,
    read: stages.Read,
    described: stages.Described,
    blocks: range,
    reranker: Source | None,
) -> Findings:
    trained = _train(runner, config, described, read.sizes["concepts"]) if blocks else []
    matchers, placers = ([each for each in trained if each.kind == kind] for kind in ("matching", "placing"))

    rankers, held_out_matches = [each.ranker for each in matchers], [each.held_out for each in matchers]
    matches = runner.map(stages.match_terms, blocks if matchers else [], described, rankers)
    naming = runner.one(stages.group_terms, described, matches, held_out_matches)

    rankers, held_out = [each.ranker for each in placers], [each.held_out for each in placers]
    placed = runner.map(stages.place_terms, blocks, described, naming, rankers, config.discovery.candidates)
    places, neighbours = [scores for scores, _ in placed], [nearest for _, nearest in placed]

    opinions = _rerank(runner, config, reranker, read, places, held_out) if reranker and places else []
    return Findings(naming, places, neighbours, held_out, held_out_matches, opinions)


def _drafted(
    runner: Runner, config: Config, described: stages.Described, blocks: range, judge: drafting.Judge
) -> Findings:
    estimate = runner.one(drafting.estimate_list, described, judge) if blocks else ()
    judged = runner.map(drafting.judge_terms, blocks, described, judge, estimate)
    matches = [] if config.discovery.all_new else [synonyms for synonyms, _ in judged]
    naming = runner.one(stages.group_terms, described, matches, [])
    places = runner.one(drafting.prefer_direct, [kinds for _, kinds in judged], described)
    return Findings(naming, [places], [], [], [], [])


def discover(
    runner: Runner,
    config: Config,
    files: DiscoveryFiles,
    sources: Sequence[Source],
    reranker: Source | None,
    record: dict[str, Any],
    text: Text | None = None,
    pair_model: ModelFiles | None = None,
) -> dict[str, Any]:
    """`record` names the vocabulary for the manifest. A `pair_model` arranges a list that has none."""
    reading = Config(
        input=config.input,
        unrelated=config.unrelated,
        relations=config.relations,
        discovery=Discovery(all_new=config.discovery.all_new),
    )
    read = runner.one(stages.read_inputs, files, reading)
    log_notes(read.notes)
    read, support = _with_text(runner, read, text) if text else (read, None)
    described, coverage = _describe(runner, config, read, sources)
    blocks = _blocks(coverage.terms - coverage.missing, _BLOCK_TERMS)
    if pair_model:
        judge = drafting.Judge(pair_model, [shipped(runner, source) for source in sources])
        findings = _drafted(runner, config, described, blocks, judge)
    else:
        findings = _rehearsed(runner, config, read, described, blocks, reranker)
    folder, summary = runner.one(
        write_results, read, described, findings, config.discovery, record["vocabulary"], support
    )
    metrics = summary | {"coverage": asdict(coverage), "stages": runner.spent()}
    (folder / "metrics.json").write_json(metrics)
    relations = list(dict.fromkeys(question.relation for question in read.questions))
    runner.output.publish(
        {name: folder / name for name in DISCOVERY_FILES},
        {"job": "discover", **record, "relations": relations, "inputs": {}},
    )
    runner.output.prune(runner.used)
    return metrics
