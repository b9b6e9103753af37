"""The last stage of discovery, which writes what people read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spherere.config import Discovery
from spherere.method.arrays import Array
from spherere.method.scores import Scores
from spherere.stages.task import Task, stage
from spherere.storage.artifact import Stored
from spherere.storage.location import Location
from spherere.storage.predictions import read_parquet, write_parquet, write_sheet
from spherere.vocabulary.discovery.catalogue import LABEL, PARENT
from spherere.vocabulary.discovery.confidence import label_confidences, place_confidences
from spherere.vocabulary.discovery.grouping import Naming
from spherere.vocabulary.discovery.lists import Scored
from spherere.vocabulary.discovery.reading import Support
from spherere.vocabulary.discovery.rehearsal import BORROWED
from spherere.vocabulary.discovery.reranker import Opinions, fit_blend, reranked
from spherere.vocabulary.discovery.stages import Described, Neighbours, Read, joined_scores
from spherere.vocabulary.discovery.suggestions import suggested, suggestion_table, term_table
from spherere.vocabulary.discovery.summary import summarise, unplaced_terms
from spherere.vocabulary.page import draw_page
from spherere.vocabulary.results import CONCEPTS_FILE, SUGGESTIONS_FILE, TERMS_FILE


@dataclass(frozen=True)
class Findings:
    naming: Stored[Naming]
    places: Sequence[Stored[Scored]]
    neighbours: Sequence[Stored[Neighbours]]
    held_out_places: Sequence[Stored[Scored]]
    held_out_matches: Sequence[Stored[Scored]]
    opinions: Sequence[
        tuple[Stored[Opinions], Stored[Opinions]]
    ]  # for each of `places`, if they were reranked


@stage("Ranking the suggestions")
def write_results(
    task: Task,
    read: Read,
    described: Described,
    findings: Findings,
    settings: Discovery,
    vocabulary: str,
    support: Stored[Support] | None,
) -> tuple[Location, Scores]:
    """The folder of the files that it writes, and their summary."""
    scene, naming, places = described.scene(), findings.naming.load(), joined_scores(findings.places)
    held_out, matches = joined_scores(findings.held_out_places), joined_scores(findings.held_out_matches)
    others = naming.other_labels(scene)
    rehearsed_chances, chances = place_confidences(held_out, places, scene.catalogue.size, others)
    if findings.opinions:
        blend = fit_blend(
            rehearsed_chances, held_out.right, Opinions.joined([each.load() for _, each in findings.opinions])
        )
        blocks = np.split(chances, np.cumsum([len(block.load().terms) for block in findings.places]))
        opinions = (own.load() for own, _ in findings.opinions)
        chances = np.concatenate([reranked(*pair, blend) for pair in zip(blocks[:-1], opinions, strict=True)])
    concepts, listed = read_parquet(read.concepts), read_parquet(read.terms)
    found = suggested(scene, naming, places, chances, settings)
    nearest = _nearest(findings.neighbours, scene.catalogue.size)
    suggestions = suggestion_table(
        scene, found, read.questions, concepts, listed, nearest, support.load() if support else None
    )
    terms = term_table(scene, naming, concepts, listed)

    rehearsed: dict[str, list[Array]] = defaultdict(list)
    for number, question in enumerate(read.questions[:LABEL]):
        rehearsed[question.relation].append(rehearsed_chances[held_out.questions == number])
    is_own = not np.any(matches.terms == BORROWED)  # or nothing was measured on this vocabulary
    rehearsed[read.questions[LABEL].relation] += [label_confidences(matches, matches)[0]] if is_own else []
    unplaced = unplaced_terms(suggestions, terms, settings.good_confidence)
    summary = summarise(suggestions, terms, rehearsed) | {
        "vocabulary": vocabulary,
        "language": read.language,
        **{name: size for name, size in read.sizes.items() if name != "texts"},
        "unplaced": len(unplaced),
        "hidden_terms": len(np.unique(scene.catalogue.owners[held_out.terms])),
        "wording": {
            name: {"relation": read.questions[at].relation, "turned": read.questions[at].turned}
            for name, at in (("hierarchy", PARENT), ("synonymy", LABEL))
        },
    }
    _write_tables(
        {SUGGESTIONS_FILE: suggestions, TERMS_FILE: terms, CONCEPTS_FILE: concepts},
        task.folder,
        bool(support),
    )
    write_sheet(pa.table({"term": unplaced}), task.folder / "unplaced.txt", header=False)
    (task.folder / "report.html").write_bytes(draw_page(suggestions, terms, concepts, summary))
    return task.folder, summary


def _nearest(parts: Sequence[Stored[Neighbours]], size: int) -> Array:
    loaded = [part.load() for part in parts]
    nearest = np.full((size, loaded[0].nearest.shape[1] if loaded else 0), -1, np.int32)
    for part in loaded:
        nearest[part.terms] = part.nearest
    return nearest


def _write_tables(tables: Mapping[str, pa.Table], folder: Location, quoted: bool) -> None:
    for name, table in tables.items():
        write_parquet(table, folder / name)
    shown: dict[str, Any] = {
        "suggestions.tsv": (
            SUGGESTIONS_FILE,
            [
                "subject",
                "object",
                "relation",
                "confidence",
                "subject_id",
                "object_id",
                *["sentence"] * quoted,
            ],
        ),
        "terms.tsv": (TERMS_FILE, ["term", "status", "concept", "confidence", "concept_id"]),
    }
    for name, (source, columns) in shown.items():
        table = tables[source].select(columns)
        rounded = pc.round(table["confidence"].cast(pa.float64()), 3)
        write_sheet(table.set_column(3, "confidence", rounded), folder / name, header=True)
