"""`export skos`: a vocabulary, its reviews and perhaps a job's results, as one RDF graph."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
from rdflib import DCTERMS, OWL, SKOS, VANN, Graph, URIRef

from spherere.config import Config
from spherere.errors import InputError, counted
from spherere.storage.labelled import find_labels
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import PairFile
from spherere.storage.pairs.reader import read_files
from spherere.storage.terms import normalise
from spherere.storage.vocabularies.rdf import read_graph
from spherere.vocabulary.additions import Growing
from spherere.vocabulary.decisions import read_decisions, split_reviews
from spherere.vocabulary.extending import additions_to
from spherere.vocabulary.found import sure_rows, terms_table
from spherere.vocabulary.growth import Grown, grow
from spherere.vocabulary.meanings import Meanings
from spherere.vocabulary.minting import namespace_of
from spherere.vocabulary.reviewed import reviewed_vocabulary
from spherere.vocabulary.skos import Scheme, whole_scheme
from spherere.vocabulary.unreviewed import add_unreviewed

_DEFAULT_BASE = "https://example.org/thesaurus/"
_EXAMPLES = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    vocabulary: Sequence[PairFile]  # review sheets may be among them
    reviews: Sequence[PairFile] = ()
    results: OutputFolder | None = None
    min_confidence: float | None = None  # without it, nothing unreviewed goes out
    base: str | None = None
    title: str | None = None
    additions_only: bool = False


def export_skos(request: Request, config: Config) -> tuple[Graph, list[str]]:
    """The graph, and lines that tell what it holds."""
    files, sheets = split_reviews(request.vocabulary, config.input)
    decisions = read_decisions(list(dict.fromkeys([*sheets, *request.reviews])), config.input)
    known, original = reviewed_vocabulary(files, decisions, config), _graph(files, config)
    base = request.base or namespace_of(known.by_id if known.has_ids else ()) or _DEFAULT_BASE
    terms, sure = _results(request)
    grown = grow(
        known,
        decisions,
        config,
        terms=_new_terms(terms, sure),
        namespace=base,
        reserved=(str(node) for node in original.all_nodes() if isinstance(node, URIRef)) if original else (),
    )
    notes = [
        f"{counted(len(known.concepts), 'concept')} and {counted(len(known.broader), 'broader link')} read."
    ]
    if sheets or request.reviews:
        notes.append(f"{counted(len(decisions), 'decision')} added {_sizes(grown.growing)}.")
    if request.results and sure is not None:
        outcomes = _add_sure(grown, sure, terms, request.results, files if not original else (), config)
        added = counted(outcomes.pop("", 0), "unreviewed suggestion")
        notes.append(f"{added} added, of confidence {request.min_confidence} or more{_causes(outcomes)}.")
    elif request.results:
        notes.append(
            "Nothing unreviewed was added. To add the suggestions of --results, give --min-confidence."
        )
    left_out = Counter[str]()
    if original:
        graph = additions_to(original, grown.growing, left_out)
        _warn_of_former_tops(original, grown.growing)
        if not request.additions_only:
            original += graph
            graph = original
    else:
        graph = _anew(grown.growing, _scheme(request, base, grown.growing), request.additions_only, left_out)
    for prefix, namespace in (("skos", SKOS), ("dcterms", DCTERMS), ("owl", OWL), ("vann", VANN)):
        graph.bind(prefix, namespace, override=False)
    _warn_of_new_tops(grown.growing)
    return graph, [*notes, f"{counted(len(graph), 'triple')} written{_causes(+left_out)}."]


def _graph(files: Sequence[PairFile], config: Config) -> Graph | None:
    """The files' triples; None if they are not RDF."""
    graphs = {file: read_graph(file, config.input.encoding) for file in files}
    if not (found := [graph for graph in graphs.values() if graph is not None]):
        return None
    if others := [file for file, graph in graphs.items() if graph is None]:
        raise InputError(
            f"{others[0]}: is not RDF, as the rest of --vocabulary is, nor a review sheet. An export extends "
            "RDF or writes a scheme anew, so export this file alone first."
        )
    whole, *rest = found
    for graph in rest:
        whole += graph
        for prefix, namespace in graph.namespaces():
            whole.bind(prefix, namespace, override=False)
    return whole


def _results(request: Request) -> tuple[pa.Table | None, pa.Table | None]:
    """The terms, and the suggestions to add."""
    if not request.results:
        return None, None
    sure = None if request.min_confidence is None else sure_rows(request.results, request.min_confidence)
    return terms_table(request.results), sure


def _new_terms(terms: pa.Table | None, sure: pa.Table | None) -> dict[str, str]:
    """With their definitions. Without a table of terms, whatever the vocabulary lacks is new."""
    if terms is not None:
        return {row["term"]: row["definition"] or "" for row in terms.to_pylist() if row["status"] != "known"}
    ends = (sure[side].to_pylist() for side in ("subject", "object")) if sure is not None else ()
    return {label: "" for labels in ends for label in labels}


def _add_sure(
    grown: Grown,
    sure: pa.Table,
    terms: pa.Table | None,
    results: OutputFolder,
    sheets: Sequence[PairFile],
    config: Config,
) -> Counter[str]:
    manifest, known = results.manifest(), grown.growing.known
    suggested = sure["relation"].unique().to_pylist() if manifest["job"] == "discover" else ()
    concepts = [row["term"] for row in terms.to_pylist() if row["status"] == "new concept"] if terms else ()
    unrelated: set[tuple[str, str]] = set()
    if sheets and not known.has_ids:  # a sheet overrules the model by its unrelated pairs too
        table = read_files(sheets, config.input, labelled=True)
        labels = find_labels(table, config.unrelated)
        rows = table.filter(labels.numbers(table["relation"]) == labels.unrelated).to_pylist()
        unrelated = {(normalise(row["subject"]), normalise(row["object"])) for row in rows}
    return add_unreviewed(grown, sure.to_pylist(), Meanings(known, config, suggested), concepts, unrelated)


def _scheme(request: Request, base: str, growing: Growing) -> Scheme:
    if not growing.language:
        log.warning("The labels have no language, and are tagged as English. Name another with --language.")
    name = request.vocabulary[0].location.name
    return Scheme(base, request.title or name.partition(".")[0] or name, growing.language or "en")


def _anew(growing: Growing, scheme: Scheme, additions_only: bool, left_out: Counter[str]) -> Graph:
    graph = whole_scheme(growing.vocabulary(), scheme, left_out)
    if additions_only:
        graph -= whole_scheme(growing.known, scheme, Counter())
    return graph


def _sizes(growing: Growing) -> str:
    added = growing.added
    return (
        f"{counted(len(added.concepts), 'concept')}, {counted(len(added.labels), 'other label')}, "
        f"{counted(len(added.broader), 'broader link')} and {counted(len(added.links), 'other link')}"
    )


def _causes(left_out: Counter[str]) -> str:
    return "".join(f"; {count:,} left out as {cause}" for cause, count in left_out.items())


def _warn_of_new_tops(growing: Growing) -> None:
    if tops := [id_ for id_ in growing.added.concepts if not growing.hierarchy.parents(id_)]:
        examples = ", ".join(repr(growing.label(id_)) for id_ in tops[:_EXAMPLES])
        log.warning(
            "At the top, for want of a parent: %s, such as %s.", counted(len(tops), "new concept"), examples
        )


def _warn_of_former_tops(original: Graph, growing: Growing) -> None:
    tops = {*original.subjects(SKOS.topConceptOf), *original.objects(None, SKOS.hasTopConcept)}
    for id_ in dict.fromkeys(child for child, _ in growing.added.broader if URIRef(child) in tops):
        log.warning(
            "%r has a parent now, and is still a top concept, since no triple is removed.", growing.label(id_)
        )
